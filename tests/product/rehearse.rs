//! `gatelens rehearse` on a teacher's own lessons.

use crate::support::Lab;

const SOURCE: &str = "int total(int seed) {\r\n  int v[64];\r\nfill:\r\n  \
    for (int i = 0; i < 64; i++) v[i] = seed + i;\r\n  return v[seed & 63];\r\n}\r\n";

fn course(lessons: &[&str]) -> Lab {
    let lab = Lab::with("week/a.c", SOURCE);
    let lesson = |keys| format!("[[lesson]]\nfile = 'a.c'\ntitle = 'A title'\n{keys}\n");
    lab.write("week/lessons.toml", String::from_iter(lessons.iter().map(lesson)));
    lab
}

#[test]
fn lessons_that_hold_pass_and_may_be_about_an_error() {
    let lab = course(&[
        "start = 'v[i] ='\nedit = ['+ i;', '+ j;']\nclaims = { shows = 'undeclared' }",
        "edit = ['+ j;', '- i;']\nclaims = { hides = 'undeclared' }",
        "press = ': --place Space v=ddr Enter'\nclaims = { buffer = ['v', 'on chip', 'ddr'] }",
    ]);
    assert_eq!(lab.succeeds("rehearse week").matches("ok ").count(), 3);
    assert_eq!(lab.read("week/a.c"), SOURCE);
    assert_eq!(lab.names_in("week"), ["a.c", "lessons.toml"]);
}

#[test]
fn each_false_claim_is_set_against_what_is_so() {
    let lab = course(&[
        "start = 'nowhere'\nlook = 'a zebra'\nclaims = { ii = ['fill', 2, 1], speedup = [2, 3], \
         buffer = ['w', 'ddr', 'ddr'], hides = 'zebra' }",
        "edit = ['seed', 'other']",
    ]);
    let said = lab.run("rehearse week/lessons.toml");
    said.fails_with("2 lessons failed");
    for words in [
        "no line has `nowhere`",
        "at first, the II of `fill` is 1, not 2",
        "a speedup of 1.00, not of 2 to 3",
        "there is no buffer `w`",
        "at first, `zebra` is not on the screen",
        "`seed` must stand once to be edited, not 3 times",
    ] {
        assert!(said.out.contains(words), "no `{words}` in {}", said.out);
    }
    lab.run("rehearse week/a.c").fails_with("no file of lessons");
}

#[test]
fn a_lesson_starts_a_program_only_if_the_command_line_allows_it() {
    let lab = course(&["press = 'r'\nclaims = { shows = 'PASS' }"]);
    let main =
        format!("int main(void) {{ fopen({:?}, \"w\"); return total(0); }}", lab.path("trace"));
    lab.write("week/a.c", format!("#include <stdio.h>\n{SOURCE}{main}"));
    assert!(lab.run("rehearse week").out.contains("--benches"));
    assert!(!lab.path("trace").exists());
    lab.succeeds("rehearse week --benches");
    assert!(lab.path("trace").exists());

    let lab = course(&["press = ': --clang=./mine Enter'"]);
    assert!(lab.run("rehearse week --benches").out.contains("must not choose a program"));
}
