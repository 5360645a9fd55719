//! What marking a class costs, against marking one student.

use std::process::Command;

use super::{GATELENS, median, sample, seconds};

const STUDENTS: usize = 100;
const SOLUTION: &str = include_str!("../../tests/product/lab/match.c");

pub fn measure() {
    println!("grade on samples/lab: {STUDENTS} submissions, over one");
    let class = tempfile::tempdir().unwrap();
    let mut submissions = Vec::new();
    for student in 0..STUDENTS {
        let folder = class.path().join(student.to_string());
        std::fs::create_dir(&folder).unwrap();
        let source = SOLUTION.replace("window", &format!("window{student}"));
        std::fs::write(folder.join("match.c"), source).unwrap();
        submissions.push(folder);
    }
    let time_of = |count: usize| {
        seconds(Command::new(GATELENS).arg("grade").arg(sample("lab")).args(&submissions[..count]))
    };
    let one = median([1; 7].map(time_of));
    let all = median([STUDENTS; 3].map(time_of));
    println!("  {:.1}×  ({:.0} ms, {all:.1} s)", all / one, 1e3 * one);
}
