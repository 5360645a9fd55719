use super::*;
use crate::float::Format;
use crate::fuzzing::{Fuzzer, Tally, rounds};
use crate::number_format::NumberFormat;

const SHORT: Type = Type::Int { bits: 16, signed: true };

fn parsed(text: &str, ty: &Type) -> Result<Vec<u8>, String> {
    bytes_of("a", Some(text), ty, Unstated::Scalar)
}

fn pair() -> Type {
    let fields = vec![(0, Type::Int { bits: 8, signed: false }), (4, Type::Float(Format::Single))];
    Type::Record { bytes: 8, fields, others: Vec::new() }
}

#[test]
fn lists_fill_fields_in_order() {
    assert_eq!(parsed("-2, 0x1ff 7", &SHORT).unwrap(), [0xfe, 0xff, 0xff, 1, 7, 0]);
    assert_eq!(
        parsed("3,0.5,4", &pair()).unwrap(),
        [3, 0, 0, 0, 0, 0, 0, 0x3f, 4, 0, 0, 0, 0, 0, 0, 0]
    );
}

#[test]
fn a_range_includes_both_ends() {
    let bytes = parsed("[200]:-2..1", &SHORT).unwrap();
    let values: std::collections::BTreeSet<_> =
        bytes.chunks(2).map(|bytes| number(bytes) as i16).collect();
    assert_eq!((bytes.len(), Vec::from_iter(values)), (400, vec![-2, -1, 0, 1]));
}

#[test]
fn files_are_text_unless_they_end_in_bin() {
    let folder = tempfile::tempdir().unwrap();
    for (name, expected) in [("a.txt", [1, 0, 2, 0]), ("a.bin", *b"1\r\n2")] {
        std::fs::write(folder.path().join(name), "1\r\n2").unwrap();
        assert_eq!(
            parsed(&format!("@{}", folder.path().join(name).display()), &SHORT).unwrap(),
            expected
        );
    }
}

const FLOAT: Type = Type::Float(Format::Single);
const INT: Type = Type::Int { bits: 32, signed: true };

fn in_a_file(text: impl AsRef<[u8]>, ty: &Type) -> Result<Vec<u8>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    from_file(file.path(), ty)
}

#[test]
fn the_ordinary_forms_of_a_file_are_read() {
    let expected = parsed("1.5,-2.25,4,200", &FLOAT);
    for text in [
        "1.5,-2.25,4,200",
        "1.5 -2.25\t\t4,\n200,\n",
        "1.5;-2.25;4;200\r\n",
        "sep=;\r\nlinks;rechts\r\n1,5;-2,25\r\n;\r\n4;200\r\n",
        "x\ty\r1,5\t-2,25\r4\t200\r",
        "\"1,5\",\"-2,25\"\n4,200\n",
        "\u{feff}Results of 2024,,\n,,\n\"x [m]\",y,\n\"1.5\",\u{2212}2.25,\n4,200,\n",
        "# samples\n1.500000e+00\n-2.25 # low\n\n4.0\n+200\n",
        "Report\n\"\"\nlevel\n1.5\n-2.25\n4\n200\n",
        "{1.5f, -2.25f, 4.0f, 200,}",
        "// Taps.\nconst float a[2][2] = {\n  {1.5, /* low */ -2.25},\n  {4,200}\n};\n",
        "[[1.5 -2.25]\n [4. 200.]]",
    ] {
        assert_eq!(in_a_file(text, &FLOAT), expected, "{text}");
    }
    let utf_16 =
        Vec::from_iter("\u{feff}1.5\t-2.25\r\n4\t200".encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(in_a_file(utf_16, &FLOAT), expected);
}

#[test]
fn a_comma_separates_where_it_can_mean_nothing_else() {
    let byte = Type::Int { bits: 8, signed: false };
    for (text, ty, values) in [
        ("1,5\n2,25\n", &INT, "1 5 2 25"),
        ("255,128,200\n", &INT, "255 128 200"),
        ("1,200\n3,4\n", &INT, "1 200 3 4"),
        ("x,y\n1,200\n", &INT, "1 200"),
        ("1,200\n", &byte, "1 200"),
        ("1,5\n2,25\n", &pair(), "1 5 2 25"),
        ("1,2,3\n", &FLOAT, "1 2 3"),
        ("{7u, 0xffUL, TRUE, 3.000000e+00}", &INT, "7 255 1 3"),
    ] {
        assert_eq!(in_a_file(text, ty).unwrap(), parsed(values, ty).unwrap(), "{text}");
    }
    assert_eq!(parsed("1,200", &INT).unwrap(), parsed("1 200", &INT).unwrap());
}

#[test]
fn a_doubtful_file_is_refused_at_its_line() {
    for (text, ty, words) in [
        ("4\n1,5\n2,25\n", &FLOAT, ":2: `1,5` may be one number or several; write `1.5` or `1, 5`"),
        ("value\n950\n1,200\n", &INT, ":3: `1,200` may be one number or several; write `1200` or"),
        ("1,000,000\n", &INT, "write `1000000` or"),
        ("12,345.5\n", &FLOAT, "write `12345.5` or"),
        ("1.234,5\n7,25\n", &FLOAT, "write `1234.5` or"),
        ("1,200;3\n", &FLOAT, "decimals or thousands"),
        ("\"1,200\",3\n", &INT, "decimals or thousands"),
        ("1.200\n", &INT, "decimals or thousands"),
        ("1,5;2.5\n", &FLOAT, "`2.5` is unclear"),
        ("1 200;3\n", &INT, "`1 200` may be one number"),
        ("1\u{a0}200\n", &INT, "not an integer"),
        ("1.5,,2.25,4", &FLOAT, ":1: cell 2 is empty"),
        ("1,2,3\n\n4,5,\n", &INT, ":3: cell 3 is empty"),
        ("1\t2\t3\n4\t\t6\n", &INT, ":2: cell 2 is empty"),
        ("1\n\"\"\n3\n", &INT, ":2: cell 1 is empty"),
        ("N/A\n2\n", &INT, ":1: `N/A` is not"),
        ("1\n#DIV/0!\n", &INT, ":2: `#DIV/0!` is not"),
        ("level\n\"\"\n2\n", &INT, ":2: cell 1 is empty"),
        ("level\n１\n2\n", &INT, ":2: `１` is not"),
        ("ff\n10\n", &INT, ":1: `ff` is not"),
        ("x,y\n1,5,2,5\n", &FLOAT, ":2: the header in line 1 has 2 cells"),
        (",value\n0,1.5\n1,2.5\n", &FLOAT, "may only number the rows"),
        ("1\n1e50\n", &FLOAT, ":2: 1e50 does not fit"),
        ("1e400\n", &Type::Float(Format::Double), "does not fit"),
        ("{{1, 2},\n {3}}", &INT, ":2: the inner brackets differ"),
        ("{010}", &INT, "octal"),
        ("{1, 2", &INT, "bracket"),
        ("\0\x01", &INT, ".bin"),
    ] {
        let fault = in_a_file(text, ty).expect_err(text);
        assert!(fault.contains(words), "{text}: {fault}");
    }
    assert!(parsed("[4]:0..1e50", &FLOAT).unwrap_err().contains("does not fit"));
    assert_eq!(parsed("-inf", &FLOAT).unwrap(), f32::NEG_INFINITY.to_le_bytes());
}

#[test]
fn mistakes_are_named() {
    for (text, words) in [
        ("65536", "16 bits"),
        ("-32769", "16 bits"),
        ("0.5", "not an integer"),
        ("", "no value"),
        ("1,,2", "cell 2 is empty"),
        ("[4", "no `]`"),
        ("[0]", "count"),
        ("[4]:3..-3", "empty"),
        ("[4]0..3", "range"),
        ("[999999999999]", "limit"),
        ("@/", "directory"),
    ] {
        assert!(parsed(text, &SHORT).unwrap_err().contains(words), "{text}");
    }
}

const PIECES: &str = "{ } = ; | \" # /* */ \n \t 200 [ ] [3] [2]: : .. , - 0x 0 1 .5 e nan inf f 倍 340282366920938463463374607431768211455";

#[test]
fn damaged_data_files_are_read_or_refused() {
    let texts = [
        "sep=;\r\nlinks;rechts\r\n1,5;-2,25\r\n;\r\n4;200\r\n",
        "\u{feff}Results of 2024,,\n\"x [m]\",y,\n\"15\",\u{2212}2,\n4, 200,\n",
        "// Taps.\nconst float a[2][2] = {\n  {1.5f, /* low */ -2e1},\n  {0x4, 200}\n};\n",
        "# samples\n[[1 -2]\n [4\t20]]",
    ];
    let mut files = Vec::from(texts.map(|text| text.as_bytes().to_vec()));
    files.push(texts[1].encode_utf16().flat_map(u16::to_le_bytes).collect());
    let fixed = NumberFormat { bits: 70, signed: true, integer_bits: Some(30) };
    let types = [SHORT, pair(), Type::Float(Format::Double), Type::Sized(fixed)];
    let folder = tempfile::tempdir().unwrap();
    let mut fuzzer = Fuzzer::new(PIECES);
    let mut tally = Tally::default();
    for round in rounds(2000) {
        let path = folder.path().join(if round % 16 == 0 { "a.bin" } else { "a.txt" });
        let original = fuzzer.random.choice(&files).unwrap();
        let bytes = fuzzer.damaged_bytes(original);
        std::fs::write(&path, &bytes).unwrap();
        let ty = fuzzer.random.choice(&types).unwrap();
        let argument = format!("@{}", path.display());
        tally.attempt(&(String::from_utf8_lossy(&bytes), ty), || parsed(&argument, ty).is_ok());
    }
    tally.expect_both();
}

#[test]
fn any_text_is_read_or_refused() {
    let pieces: Vec<_> = PIECES.split(' ').collect();
    let types = [
        SHORT,
        pair(),
        Type::Int { bits: 128, signed: true },
        Type::Float(Format::Half),
        Type::Pointer,
    ];
    let mut random = fastrand::Rng::with_seed(8);
    let mut tally = Tally::default();
    for _ in rounds(20_000) {
        let text: String =
            (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let ty = &types[random.usize(..types.len())];
        tally.attempt(&text, || {
            let result = if random.bool() {
                parsed(&text, ty).ok()
            } else {
                listed(&text, Writer::File, ty).ok()
            };
            result.inspect(|it| assert!((it.len() as u64).is_multiple_of(ty.bytes()))).is_some()
        });
    }
    tally.expect_both();
}
