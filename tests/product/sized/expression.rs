//! Writes one expression as the body of a function, with the values of its operands.

use fastrand::Rng;

use super::types::{self, Stock, Type, Values, WIDEST, pick};

/// Each expression is computed on this many sets of operands.
pub const ROUNDS: usize = 8;

/// A wider product or quotient is a very large circuit, and takes seconds to simulate.
const WIDEST_FACTOR: i32 = 300;

pub struct Expression {
    /// C++ statements, which read `in` and end in a `return`.
    pub text: String,
    /// The words of `in`, for each round.
    pub inputs: [Vec<u64>; ROUNDS],
}

/// A part of an expression. Its type may be a few bits off, and only guides the choice of others.
#[derive(Clone)]
struct Term {
    text: String,
    ty: Type,
    /// It is one of C's integers.
    is_plain: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Integer,
    Fixed,
}

struct Writer<'a> {
    rng: &'a mut Rng,
    stock: &'a Stock,
    expression: Expression,
    variables: u32,
}

pub fn generate(rng: &mut Rng, stock: &Stock) -> Expression {
    let expression = Expression { text: String::new(), inputs: Default::default() };
    let mut writer = Writer { rng, stock, expression, variables: 0 };
    let answer = writer.any();
    writer.expression.text += &format!("return {answer};");
    writer.expression
}

fn sized_answer(text: &str) -> String {
    format!("answer({text})")
}

fn plain_answer(text: &str) -> String {
    format!("plain_answer({text})")
}

fn values_left_of(operator: &str) -> Values {
    if matches!(operator, "*" | "/" | "%") { Values::Factor } else { Values::Any }
}

fn values_right_of(operator: &str, family: Family) -> Values {
    match (operator, family) {
        ("/" | "%", Family::Integer) => Values::Divisor,
        ("/", Family::Fixed) => Values::FixedDivisor,
        _ => values_left_of(operator),
    }
}

/// The second spelling is for Xilinx's headers, which get the first one wrong.
fn either(ours: &str, xilinxs: &str) -> String {
    format!("EITHER(({ours}), ({xilinxs}))")
}

/// A number that is about to become an integer. Of a negative fraction with no whole bits Xilinx's
/// headers make -1, where they round all others towards zero.
fn before_cutting(x: &Term) -> String {
    if x.ty.whole_bits() > 1 || x.ty.point.is_none() {
        return x.text.clone();
    }
    either(&x.text, &format!("{} + ap_int<2>(0)", x.text))
}

/// The kinds of expression. Each gives what the function returns.
impl Writer<'_> {
    fn any(&mut self) -> String {
        let family = pick(self.rng, &[Family::Integer, Family::Fixed]);
        match self.rng.u32(..100) {
            0..18 => sized_answer(&self.binary(family).text),
            18..23 => self.nested(family),
            23..39 => self.assignment(),
            39..47 => self.compound_assignment(family),
            47..55 => self.comparison(family),
            55..61 => self.shift(family),
            61..65 => self.unary(family),
            65..70 => self.float_assignment(family),
            70..72 => self.beside_float(family),
            72..78 => self.conversion(family),
            78..81 => self.selected_value(family),
            81..84 => self.selected_operand(),
            84..89 => self.selected_target(family),
            89..93 => self.concatenation(),
            93..97 => self.method(),
            _ => self.string(family),
        }
    }

    fn binary(&mut self, family: Family) -> Term {
        let operator = self.operator(family);
        let [left, right] = [values_left_of(operator), values_right_of(operator, family)];
        let [mut a, b] = match self.rng.u32(..3) {
            0 => [self.other_operand(family, left), self.operand(family, right)],
            _ => [self.operand(family, left), self.other_operand(family, right)],
        };
        // Xilinx's give a quotient of one of C's integers the width of its divisor.
        if a.is_plain && matches!(operator, "/" | "%") {
            a.text = either(&a.text, &format!("{}({})", a.ty, a.text));
        }
        let ty = match operator {
            "*" => a.ty.times(b.ty),
            _ if a.ty.width > b.ty.width => a.ty,
            _ => b.ty,
        };
        Term { text: format!("({} {operator} {})", a.text, b.text), ty, is_plain: false }
    }

    fn nested(&mut self, family: Family) -> String {
        let inner = self.binary(family);
        let mut operator = self.operator(family);
        if inner.ty.width > 64 {
            operator = "-";
        }
        let other = self.other_operand(family, values_right_of(operator, family));
        sized_answer(&format!("{} {operator} {}", inner.text, other.text))
    }

    fn assignment(&mut self) -> String {
        let source = match self.rng.u32(..10) {
            0 => self.plain_integer(Values::Any),
            1 => self.variable(Family::Integer),
            2 => self.binary(Family::Fixed),
            _ => self.variable(Family::Fixed),
        };
        let target = match self.rng.u32(..8) {
            0 => self.any_type(Family::Integer, WIDEST),
            1 => self.any_type(Family::Fixed, WIDEST),
            _ => source.ty.near(self.rng),
        };
        let source = if target.point.is_none() { before_cutting(&source) } else { source.text };
        match self.rng.bool() {
            true => self.say(format!("{target} y = {source};")),
            false => self.say(format!("{target} y; y = {source};")),
        }
        sized_answer("y")
    }

    fn compound_assignment(&mut self, family: Family) -> String {
        let operator = self.operator(family);
        let target = self.operand(family, values_left_of(operator));
        let other = self.other_operand(family, values_right_of(operator, family));
        self.say(format!("{} {operator}= {};", target.text, other.text));
        sized_answer(&target.text)
    }

    fn comparison(&mut self, family: Family) -> String {
        let a = self.variable(family);
        let b = match self.rng.u32(..4) {
            // Unrelated numbers are seldom equal.
            0 => {
                let ty = match family {
                    Family::Integer => {
                        let width = (a.ty.width + self.rng.i32(-2..=2)).clamp(1, WIDEST);
                        Type::integer(self.rng, width)
                    }
                    Family::Fixed => a.ty.near(self.rng),
                };
                self.say(format!("{ty} near = {};", a.text));
                Term { text: "near".into(), ty, is_plain: false }
            }
            _ => self.other_operand(family, Values::Any),
        };
        let operator = pick(self.rng, &["==", "!=", "<", "<=", ">", ">="]);
        let [left, right] = if self.rng.bool() { [a, b] } else { [b, a] };
        plain_answer(&format!("{} {operator} {}", left.text, right.text))
    }

    fn shift(&mut self, family: Family) -> String {
        let x = self.variable(family);
        let reach = x.ty.width + 2;
        let count = match self.rng.u32(..5) {
            0 => self.rng.i32(-reach..=reach).to_string(),
            1 => self.integer_within("int", -reach, reach),
            2 => self.integer_within("unsigned", 0, reach),
            3 => self.integer_within("ap_int<14>", -reach, reach),
            _ => self.integer_within("ap_uint<13>", 0, reach),
        };
        let operator = pick(self.rng, &["<<", ">>"]);
        if self.rng.bool() {
            return sized_answer(&format!("{} {operator} {count}", x.text));
        }
        self.say(format!("{} {operator}= {count};", x.text));
        sized_answer(&x.text)
    }

    fn unary(&mut self, family: Family) -> String {
        let Term { text: x, ty, .. } = self.variable(family);
        // Xilinx's `++` does not compile for a type whose last place is worth more than 1.
        let operators = ["-", "-", "+", "~", "!", "++", "--"];
        let usable = if ty.fraction_bits() < 0 { &operators[..5] } else { &operators };
        match pick(self.rng, usable) {
            "!" => plain_answer(&format!("!{x}")),
            step @ ("++" | "--") if self.rng.bool() => {
                self.say(format!("auto old = {x}{step};"));
                sized_answer(pick(self.rng, &["old", &x, &x]))
            }
            operator => sized_answer(&format!("{operator}{x}")),
        }
    }

    fn float_assignment(&mut self, family: Family) -> String {
        let target = self.any_type(family, WIDEST);
        // Clang works out a constant by other code than the hardware's.
        let is_constant = self.rng.u32(..3) == 0;
        let mut float = match is_constant {
            true => format!("{:e}", types::float_near(self.rng, target)),
            false => self.float(target),
        };
        // Xilinx's make the integer 1 of a float between -0.5 and 0.
        if family == Family::Integer {
            float = either(&float, &format!("trunc({float})"));
        }
        let storage = if is_constant { "static const " } else { "" };
        self.say(format!("{storage}{target} y = {float};"));
        sized_answer("y")
    }

    fn beside_float(&mut self, family: Family) -> String {
        let ty = self.any_type(family, 64);
        let x = self.variable_of(ty, Values::Any);
        let float = self.float(ty);
        let operator = match family {
            Family::Integer => pick(self.rng, &["+", "-", "*"]),
            Family::Fixed => pick(self.rng, &["==", "!=", "<", "<=", ">", ">="]),
        };
        plain_answer(&format!("{} {operator} {float}", x.text))
    }

    fn conversion(&mut self, family: Family) -> String {
        let x = self.variable(family);
        let text = match self.rng.u32(..3) {
            0 => match pick(self.rng, &self.stock.plain).name {
                // Xilinx's test only the low 64 bits.
                "bool" => either(&format!("(bool){}", x.text), &format!("{} != 0", x.text)),
                name => format!("({name}){}", before_cutting(&x)),
            },
            1 => {
                let method = pick(self.rng, &["to_int", "to_uint", "to_int64", "to_uint64"]);
                format!("{}.{method}()", before_cutting(&x))
            }
            _ => self.float_of_number(family),
        };
        plain_answer(&text)
    }

    /// Xilinx's exponent wraps round, so the number is within the float's normal range.
    fn float_of_number(&mut self, family: Family) -> String {
        let ty = self.any_type(family, 900);
        let mut number = self.variable_of(ty, Values::Any).text;
        // Of an integer they take only the low 64 bits.
        if family == Family::Integer && ty.width > 64 {
            number = either(&number, &format!("{number} + ap_ufixed<1, 1>(0)"));
        }
        let suits_float = ty.whole_bits() < 126 && ty.fraction_bits() < 126;
        let method = if suits_float && self.rng.bool() { "to_float" } else { "to_double" };
        format!("{number}.{method}()")
    }

    fn selected_value(&mut self, family: Family) -> String {
        let x = self.variable(family);
        if self.rng.u32(..4) == 0 {
            return plain_answer(&format!("bool({})", self.bit_of(&x)));
        }
        let range = self.range_of(&x);
        match self.rng.u32(..6) {
            0 => plain_answer(&format!("{range}.to_uint64()")),
            1 => plain_answer(&format!("{range}.length()")),
            _ => sized_answer(&format!("{}({range})", self.any_type(Family::Integer, WIDEST))),
        }
    }

    /// Which of these C computes, and which the sized types, shows in how far the answer reaches.
    fn selected_operand(&mut self) -> String {
        let left = self.short_selection();
        let text = match self.rng.u32(..5) {
            0 => format!("{}{left}", pick(self.rng, &["-", "~"])),
            1 => format!("{left} << {}", self.rng.u32(..31)),
            2 => format!("{left} {} {}", pick(self.rng, &["+", "-", "^"]), self.short_selection()),
            _ => format!("{left} {} ({})", pick(self.rng, &["-", "*", "|"]), self.rng.i32(-9..99)),
        };
        sized_answer(&format!("ap_int<80>({text})"))
    }

    fn short_selection(&mut self) -> String {
        let family = pick(self.rng, &[Family::Integer, Family::Fixed]);
        let ty = self.any_type(family, 30);
        let x = self.variable_of(ty, Values::Any);
        if self.rng.bool() { self.bit_of(&x) } else { self.range_of(&x) }
    }

    fn selected_target(&mut self, family: Family) -> String {
        let x = self.variable(family);
        let source = self.variable(Family::Integer);
        if self.rng.u32(..4) == 0 {
            let value = if self.rng.bool() { self.bit_of(&source) } else { source.text };
            let target = self.bit_of(&x);
            self.say(format!("{target} = {value};"));
            return sized_answer(&x.text);
        }
        let value = match self.rng.u32(..4) {
            0 => self.plain_integer(Values::Any).text,
            1 => self.range_of(&source),
            _ => source.text,
        };
        let target = self.range_of(&x);
        self.say(format!("{target} = {value};"));
        sized_answer(&x.text)
    }

    fn concatenation(&mut self) -> String {
        let mut variables = Vec::new();
        let mut parts = Vec::new();
        for _ in 0..self.rng.u32(2..=3) {
            let ty = self.any_type(Family::Integer, WIDEST / 4);
            let x = self.variable_of(ty, Values::Any);
            parts.push(match self.rng.u32(..5) {
                0 => self.bit_of(&x),
                1 => self.range_of(&x),
                _ => x.text.clone(),
            });
            variables.push(x);
        }
        let joined = format!("({})", parts.join(", "));
        let width = variables.iter().map(|x| x.ty.width).sum();
        let whole = Type::integer(self.rng, width);
        if self.rng.bool() {
            return sized_answer(&format!("{whole}({joined})"));
        }
        let value = self.variable_of(whole, Values::Any);
        self.say(format!("{joined} = {};", value.text));
        sized_answer(&variables[self.rng.usize(..variables.len())].text)
    }

    fn method(&mut self) -> String {
        let x = self.variable(Family::Integer);
        let name = &x.text;
        let reduction = pick(self.rng, &["and", "or", "xor", "nand", "nor", "xnor"]);
        match self.rng.u32(..10) {
            0..3 => {
                // Xilinx's parity counts the copies of the sign that fill a machine word, and their
                // `nand_reduce` is wrong past 64 bits.
                let bits = format!("ap_uint<{}>({name})", x.ty.width);
                let xilinxs = match reduction {
                    "nand" => format!("!{bits}.and_reduce()"),
                    _ => format!("{bits}.{reduction}_reduce()"),
                };
                plain_answer(&either(&format!("{name}.{reduction}_reduce()"), &xilinxs))
            }
            3 => {
                // Xilinx's leave out the top bit of a range.
                let range = self.range_of(&x);
                let bits = either(&range, &format!("ap_uint<{}>({range})", x.ty.width));
                plain_answer(&format!("{bits}.{}_reduce()", pick(self.rng, &["or", "xor"])))
            }
            4 => plain_answer(&format!("{name}.countLeadingZeros()")),
            5 => plain_answer(&format!("{name}.test({})", self.position(x.ty.width))),
            6 => {
                self.say(format!("{name}.reverse();"));
                sized_answer(name)
            }
            _ => {
                // Xilinx's rotation of a wide number spreads its sign.
                let methods = ["set", "clear", "invert", "lrotate", "rrotate"];
                let usable = if x.ty.signed && x.ty.width > 64 { &methods[..3] } else { &methods };
                let method = pick(self.rng, usable);
                // With a sized argument, Xilinx's `set` assigns the whole number.
                let at = self.position(x.ty.width);
                let at = either(&at, &format!("int({at})"));
                self.say(format!("{name}.{method}({at});"));
                sized_answer(name)
            }
        }
    }

    fn string(&mut self, family: Family) -> String {
        let ty = self.any_type(family, 200);
        let (radix, prefix) = pick(self.rng, &[(2, "0b"), (8, "0o"), (10, ""), (16, "0x")]);
        let digit_bits = u32::ilog2(radix) as i32;
        let mut text = self.digits(radix, ty.whole_bits().max(1) / digit_bits + 1);
        if family == Family::Fixed {
            text += ".";
            text += &self.digits(radix, ty.fraction_bits().max(1) / digit_bits + 2);
        }
        let sign = pick(self.rng, &["", "", "-"]);
        match self.rng.bool() {
            true => sized_answer(&format!("{ty}(\"{sign}{prefix}{text}\")")),
            false => sized_answer(&format!("{ty}(\"{sign}{prefix}{text}\", {radix})")),
        }
    }
}

/// The operands.
impl Writer<'_> {
    fn operator(&mut self, family: Family) -> &'static str {
        match family {
            Family::Integer => pick(self.rng, &["+", "-", "*", "/", "%", "&", "|", "^"]),
            Family::Fixed => pick(self.rng, &["+", "+", "-", "-", "*", "*", "/", "&", "|", "^"]),
        }
    }

    fn operand(&mut self, family: Family, values: Values) -> Term {
        let widest = if values == Values::Any { WIDEST } else { WIDEST_FACTOR };
        let ty = self.any_type(family, widest);
        self.variable_of(ty, values)
    }

    /// It may be of another family than the first, or one of C's, or a selection.
    fn other_operand(&mut self, family: Family, values: Values) -> Term {
        match self.rng.u32(..12) {
            0..2 => self.plain_integer(values),
            2 => {
                let value = pick(self.rng, &[1, 2, 3, 7, 10, 64, 255, 1000, -2, -5, -128]);
                let ty = Type { width: 32, signed: true, point: None };
                Term { text: format!("({value})"), ty, is_plain: true }
            }
            3 if family == Family::Integer && matches!(values, Values::Any | Values::Factor) => {
                let x = self.operand(family, values);
                let text = if self.rng.bool() { self.range_of(&x) } else { self.bit_of(&x) };
                Term { text, ty: x.ty, is_plain: false }
            }
            3 | 4 => self.operand(Family::Integer, values),
            _ => self.operand(family, values),
        }
    }

    fn any_type(&mut self, family: Family, widest: i32) -> Type {
        let stock = match family {
            Family::Integer => &self.stock.integers,
            Family::Fixed => &self.stock.fixed,
        };
        let fitting: Vec<_> = stock.iter().filter(|ty| ty.width <= widest).collect();
        *pick(self.rng, &fitting)
    }

    fn variable(&mut self, family: Family) -> Term {
        self.operand(family, Values::Any)
    }

    fn variable_of(&mut self, ty: Type, values: Values) -> Term {
        let place = self.input(|rng| values.draw(rng, ty));
        Term { text: self.declare(format!("sized<{ty}>({place})")), ty, is_plain: false }
    }

    fn plain_integer(&mut self, values: Values) -> Term {
        let plain = pick(self.rng, &self.stock.plain);
        let ty = Type { width: plain.width, signed: plain.signed, point: None };
        let place = self.input(|rng| values.draw(rng, ty));
        let text = self.declare(format!("plain<{}>({place})", plain.name));
        Term { text, ty, is_plain: true }
    }

    fn float(&mut self, near: Type) -> String {
        let name = pick(self.rng, &["float", "double"]);
        let place = self.input(|rng| {
            let value = types::float_near(rng, near);
            vec![if name == "float" { (value as f32).to_bits().into() } else { value.to_bits() }]
        });
        self.declare(format!("plain<{name}>({place})"))
    }

    /// A variable of this type, whose value is known only at run time.
    fn integer_within(&mut self, ty: &str, least: i32, most: i32) -> String {
        let place = self.input(|rng| vec![rng.i32(least..=most) as u64]);
        self.declare(format!("{ty}(plain<int>({place}))"))
    }

    fn position(&mut self, width: i32) -> String {
        match self.rng.u32(..5) {
            0 => self.integer_within("int", 0, width - 1),
            1 => self.integer_within("ap_uint<12>", 0, width - 1),
            _ => self.rng.i32(0..width).to_string(),
        }
    }

    fn bit_of(&mut self, x: &Term) -> String {
        format!("{}[{}]", x.text, self.position(x.ty.width))
    }

    /// Some have their bounds the other way round.
    fn range_of(&mut self, x: &Term) -> String {
        let middle = self.rng.i32(0..x.ty.width);
        let mut bounds = match self.rng.u32(..3) {
            0 => [
                self.integer_within("int", middle, x.ty.width - 1),
                self.integer_within("int", 0, middle),
            ],
            _ => [self.rng.i32(middle..x.ty.width), self.rng.i32(0..=middle)]
                .map(|bound| bound.to_string()),
        };
        if self.rng.u32(..6) == 0 {
            bounds.reverse();
        }
        let method = pick(self.rng, &["", ".range"]);
        format!("{}{method}({})", x.text, bounds.join(", "))
    }

    fn digits(&mut self, radix: u32, most: i32) -> String {
        let count = self.rng.i32(1..=most);
        (0..count).map(|_| self.rng.digit(radix)).collect()
    }

    /// Adds a value to each round's input, and gives its address.
    fn input(&mut self, mut value: impl FnMut(&mut Rng) -> Vec<u64>) -> String {
        let place = format!("in + {}", self.expression.inputs[0].len());
        for round in &mut self.expression.inputs {
            round.extend(value(self.rng));
        }
        place
    }

    /// Gives the new variable's name.
    fn declare(&mut self, value: String) -> String {
        self.variables += 1;
        let name = format!("x{}", self.variables);
        self.say(format!("auto {name} = {value};"));
        name
    }

    fn say(&mut self, statement: String) {
        self.expression.text += &statement;
        self.expression.text += " ";
    }
}
