//! What is unrolled or banked without a pragma: short loops over small arrays, strides through
//! them, and long copies. Also pointers that step beside a counter.

use super::super::expression::pick;
use super::super::statement::Writer;

const UNSIGNED: [&str; 4] = ["u8", "u16", "u32", "u64"];

/// Each part defines a function `NAME(a, x)`, which reads `a[0..32]`.
pub fn write(writer: &mut Writer) -> String {
    writer.line("#include <string.h>");
    let mut calls = String::new();
    for _ in 0..writer.random.u32(1..3) {
        let name = writer.name("part");
        pick(&mut writer.random, &[delay_line, strides, long_copy, follower])(writer, &name);
        calls += &format!("hash = hash * 31 + {name}(a, x);\n");
    }
    writer.line(&format!(
        "u64 top(const u32 a[32], u32 x) {{\nu64 hash = 0;\n{calls}return hash;\n}}"
    ));
    format!("--arg x={}", writer.random.u32(..))
}

/// The `while` keeps the loop around the short ones from being a pipeline.
fn delay_line(writer: &mut Writer, name: &str) {
    let element = pick(&mut writer.random, &UNSIGNED);
    let n = pick(&mut writer.random, &[3, 6, 11, 16, 24, 33]);
    let taps = writer.random.u32(2..=n.min(18));
    let storage = pick(&mut writer.random, &["", "static"]);
    let look = pick(&mut writer.random, &["one[1]", "two[2]", "one[0] ^ two[0]", "one[v % 3]"]);
    writer.line(&format!(
        "static u64 {name}_step({element} *line, u32 v) {{
           u64 sum = 0;
           {element} *p = line;
           if (v & 4) for (int i = 0; i < {taps}; i++) sum = sum * 3 + *p++;
           else for (int i = 0; i < {taps}; i++) if (line[i] & 1) sum ^= line[i]++;
           for (int i = {n} - 1; i > 0; i--) line[i] = line[i - 1];
           line[0] = v;
           return sum;
         }}
         static u64 {name}(const u32 *a, u32 x) {{
           {storage} {element} one[{n}] = {{1}}, two[{n}] = {{2, 3}};
           u64 sum = 0;
           for (int t = 0; t < 20; t++) {{
             u32 v = a[t] + x;
             while (v % 3 == 1) v = v / 5;
             sum += {name}_step(one, v);
             sum ^= {name}_step(two, v + sum);
             sum += {look};
           }}
           return sum;
         }}"
    ));
}

fn strides(writer: &mut Writer, name: &str) {
    let element = pick(&mut writer.random, &UNSIGNED[..3]);
    let stride = pick(&mut writer.random, &[2, 3, 4, 4, 8]);
    let n = writer.random.u32(2 * stride + 2..=32);
    let start = pick(&mut writer.random, &["0", "0", "1", "(x & 1)"]);
    let mut body = String::new();
    for _ in 0..writer.random.u32(2..6) {
        let [to, from] = [(); 2].map(|()| writer.random.u32(..=stride));
        body += &format!("p[{stride} * j + {to}] += p[{stride} * j + {from}] ^ j;\n");
    }
    writer.line(&format!(
        "static u64 {name}(const u32 *a, u32 x) {{
           {element} s[{n}], *p = s + {start};
           for (int i = 0; i < {n}; i++) s[i] = a[i] + x;
           for (int j = 0; j < ({n} - 2) / {stride} - (x >> 31); j++) {{ {body} }}
           u64 sum = s[x % {n}];
           for (int i = 0; i < {n}; i++) sum = sum * 5 + s[i];
           return sum;
         }}"
    ));
}

fn long_copy(writer: &mut Writer, name: &str) {
    let [source, target] = [(); 2].map(|()| pick(&mut writer.random, &UNSIGNED[..3]));
    let n = writer.random.u32(62..140) & !u32::from(!writer.one_in(4));
    let copy = match writer.random.u32(..9) {
        0 => format!("for (int i = 0; i < {n}; i++) to[i] = from[i + 1];"),
        1 => format!("for (int i = {n}; i > 0; i--) to[i] = from[{n} - i];"),
        2 => format!("for (int i = 0; i < {n}; i++) to[2 * i] = sum = from[i];"),
        3 => format!("for (int left = {n}; left-- > 0;) *q++ = *p++;"),
        4 => format!("do *++q = *p; while (p++ != from + {n} - 1);"),
        5 => format!("for (int i = 0; i < {n}; i++) to[i + 3] = x;"),
        6 => format!("memset(to + 2, x, {n} * sizeof *to);"),
        7 => format!("for (int i = 0; i < {n}; i++) to[from[i] & 63] = x;"),
        _ => format!("for (int i = 0; i < {n}; i++) to[i + 2] = to[i];"),
    };
    writer.line(&format!(
        "static u64 {name}(const u32 *a, u32 x) {{
           static {source} from[150];
           static {target} to[300] = {{7, 9}};
           {source} *p = from;
           {target} *q = to;
           u64 sum = 0;
           for (int i = 0; i < 150; i++) from[i] = x * i + a[i & 31];
           {copy}
           for (int i = 0; i < 300; i++) sum = sum * 5 + to[i];
           return sum + (p - from) + 3 * (q - to);
         }}"
    ));
}

/// `p` is one step behind what the counter makes of it, unless it starts elsewhere.
fn follower(writer: &mut Writer, name: &str) {
    let step = writer.random.u32(1..3);
    let start = if writer.one_in(3) { writer.random.u32(..5) } else { 0 };
    let [to, from] = [(); 2].map(|()| writer.random.u32(..3));
    writer.line(&format!(
        "static void {name}_walk(u32 *row, u32 x) {{
           u32 *p = row + {start};
           for (long i = 1; i <= 18; i++) {{ p[{to}] += p[{from}] * x; p = row + {step} * i; }}
           for (p = row; p < row + 40; p++) *p += *p >> 3;
         }}
         static u64 {name}(const u32 *a, u32 x) {{
           u32 rows[2][40];
           for (int i = 0; i < 80; i++) rows[i / 40][i % 40] = a[i & 31] + i;
           {name}_walk(rows[x & 1], x);
           u64 sum = 0;
           for (int i = 0; i < 80; i++) sum = sum * 5 + rows[i / 40][i % 40];
           return sum;
         }}"
    ));
}
