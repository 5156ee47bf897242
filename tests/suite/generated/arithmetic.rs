//! Random sums, worked out in Rust while they are written in Wire. Their variables lie in locals,
//! keys, flags, lists and structs, since the compiler has other instructions for each.

use super::dice::Dice;

const PROGRAMS: usize = 60;
const STATEMENTS: usize = 12;
const INTS: [i64; 16] =
    [0, 1, -1, 2, 3, -7, 10, 63, 127, 128, -129, 255, 32767, -32769, 1 << 31, i64::MAX];
const FLOATS: [f64; 10] = [0.5, 1.0, -1.0, 0.1, 2.0, -2.75, 3.0, 1e-3, 1234.5678, 1e150];

/// Wire source, with its value or `None` if it faults.
type Sum<T> = (String, Option<T>);

#[derive(Clone, Default)]
struct Variables {
    ints: [i64; 3],
    floats: [f64; 3],
    vectors: [[f64; 3]; 3],
    /// What `bump()` counts up. It shows the order of evaluation.
    bumps: i64,
}

struct Model<'a> {
    dice: &'a Dice,
    now: Variables,
    /// Where each of the three sets of variables lies.
    homes: [String; 3],
}

/// A level, and what it prints or that it faults, line by line.
pub fn programs(seed: u64) -> (String, Vec<String>) {
    let dice = Dice::new(seed);
    let mut source = "struct Set { i: int, f: float, v: vec3 }\n\
        class Sums { i: int; f: float; v: vec3; own: Set; all: list<Set> = [Set { }]; bumps: int\n\
        fn bump() -> int { bumps += 1; return bumps } }\n"
        .to_owned();
    let mut expected = vec![];
    for n in 0..PROGRAMS {
        let homes = [
            dice.pick(&["", "own."]).into(),
            dice.pick(&["l", "s.", "all[0].", "m[\"k\"]."]).into(),
            dice.pick(&[&format!("g{n}"), &format!("o{n}.")]).clone(),
        ];
        let mut model = Model { dice: &dice, now: Variables::default(), homes };
        source += &format!(
            "flag g{n}i: int\nflag g{n}f: float\nflag g{n}v: vec3\nentity o{n}: Sums {{ }}\n"
        );
        source += &format!(
            "entity _: Sums {{ OnSpawn {{\nvar li = 0; var lf = 0.0; var lv = (0, 0, 0); var s = Set {{ }}; var m = [\"k\": s]\n{}}} }}\n",
            model.body(n, &mut expected)
        );
    }
    (source, expected)
}

/// Printed numbers as their bits, so that the way of printing does not matter.
pub fn canonical(printed: &str) -> String {
    let words = printed.split([' ', ',', '(', ')']).filter(|word| !word.is_empty());
    let word =
        |word: &str| word.strip_prefix('i').map_or_else(|| bits(word.parse().unwrap()), Into::into);
    words.map(word).collect::<Vec<_>>().join(" ")
}

fn bits(float: f64) -> String {
    format!("{:?}", float + 0.0)
}

fn finite(float: f64) -> Option<f64> {
    float.is_finite().then_some(float)
}

fn int_op(op: &str, a: i64, b: i64) -> Option<i64> {
    let shift = u32::try_from(b).ok().filter(|&bits| bits < 64);
    match op {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        "%" => (b != 0).then(|| a.wrapping_rem(b)),
        "&" => Some(a & b),
        "|" => Some(a | b),
        "^" => Some(a ^ b),
        "<<" => Some(a << shift?),
        _ => Some(a >> shift?),
    }
}

fn float_op(op: &str, a: f64, b: f64) -> Option<f64> {
    finite(match op {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        _ => a / b,
    })
}

fn vector_op(op: &str, a: [f64; 3], b: [f64; 3], axes: &str) -> Option<[f64; 3]> {
    let axis = |n: usize| {
        if axes.contains(["x", "y", "z"][n]) { float_op(op, a[n], b[n]) } else { Some(a[n]) }
    };
    Some([axis(0)?, axis(1)?, axis(2)?])
}

fn compare<T: PartialOrd>(op: &str, a: T, b: T) -> bool {
    match op {
        "<" => a < b,
        "<=" => a <= b,
        ">" => a > b,
        ">=" => a >= b,
        "==" => a == b,
        _ => a != b,
    }
}

fn joined<A, B, T>(a: Sum<A>, op: &str, b: Sum<B>, apply: impl Fn(A, B) -> Option<T>) -> Sum<T> {
    (format!("({} {op} {})", a.0, b.0), a.1.zip(b.1).and_then(|(a, b)| apply(a, b)))
}

impl Model<'_> {
    fn body(&mut self, number: usize, expected: &mut Vec<String>) -> String {
        let mut source = format!("print \"i{number}\"\n");
        expected.push(number.to_string());
        for _ in 0..STATEMENTS {
            // Most statements that fault are drawn again, so that a program gets somewhere.
            let before = self.now.clone();
            let set = self.dice.below(3);
            let (statement, outcome) = self.statement(set);
            if outcome.is_none() && !self.dice.one_in(8) {
                self.now = before;
                continue;
            }
            let home = &self.homes[set];
            source += &format!("{statement}\nprint \"i{{{home}i}} {{{home}f}} {{{home}v}}\"\n");
            if outcome.is_none() {
                expected.push("fault".into());
                break;
            }
            let floats = [self.now.floats[set]].into_iter().chain(self.now.vectors[set]).map(bits);
            expected.push(
                [self.now.ints[set].to_string()]
                    .into_iter()
                    .chain(floats)
                    .collect::<Vec<_>>()
                    .join(" "),
            );
        }
        source
    }

    fn statement(&mut self, set: usize) -> Sum<()> {
        let (home, depth) = (self.homes[set].clone(), self.dice.below(4));
        let op = self.dice.pick(&["", "", "+", "-", "*", "/"]);
        match self.dice.below(3) {
            0 => {
                let op = self.dice.pick(&[op, op, "%", "&", "|", "^"]);
                let (source, value) = self.int(depth);
                let new = if op.is_empty() {
                    value
                } else {
                    value.and_then(|value| int_op(op, self.now.ints[set], value))
                };
                (format!("{home}i {op}= {source}"), new.map(|new| self.now.ints[set] = new))
            }
            1 => {
                let (source, value) = self.float(depth);
                let new = if op.is_empty() {
                    value
                } else {
                    value.and_then(|value| float_op(op, self.now.floats[set], value))
                };
                (format!("{home}f {op}= {source}"), new.map(|new| self.now.floats[set] = new))
            }
            _ => {
                let axes = self.dice.pick(&["xyz", "xyz", "x", "z", "xz", "yz"]);
                let (source, value) = if axes.len() > 1 && (op.is_empty() || self.dice.one_in(2)) {
                    self.vector(depth)
                } else {
                    self.spread(depth)
                };
                let old = self.now.vectors[set];
                let assigned =
                    |value: [f64; 3]| {
                        Some([0, 1, 2].map(|n| {
                            if axes.contains(["x", "y", "z"][n]) { value[n] } else { old[n] }
                        }))
                    };
                let new = value.and_then(|value| {
                    if op.is_empty() { assigned(value) } else { vector_op(op, old, value, axes) }
                });
                let place = if axes == "xyz" { String::new() } else { format!(".{axes}") };
                (
                    format!("{home}v{place} {op}= {source}"),
                    new.map(|new| self.now.vectors[set] = new),
                )
            }
        }
    }

    /// Writes code that runs only if it is `reached`, and otherwise has no effect and no fault.
    fn maybe<T: Default>(
        &mut self,
        reached: bool,
        make: impl FnOnce(&mut Self) -> Sum<T>,
    ) -> Sum<T> {
        let before = self.now.clone();
        let sum = make(self);
        if reached {
            return sum;
        }
        self.now = before;
        (sum.0, Some(T::default()))
    }

    fn choice<T: Default>(&mut self, depth: usize, make: fn(&mut Self, usize) -> Sum<T>) -> Sum<T> {
        let (test, outcome) = self.bool(depth);
        let yes = self.maybe(outcome == Some(true), |model| make(model, depth));
        let no = self.maybe(outcome == Some(false), |model| make(model, depth));
        (
            format!("(if {test} {{ {} }} else {{ {} }})", yes.0, no.0),
            outcome.and_then(|taken| if taken { yes.1 } else { no.1 }),
        )
    }

    fn int(&mut self, depth: usize) -> Sum<i64> {
        let (set, next) = (self.dice.below(3), depth.saturating_sub(1));
        match self.dice.below(if depth == 0 { 6 } else { 20 }) {
            0 | 1 => {
                let number = self.dice.pick(&INTS);
                (format!("({number})"), Some(number))
            }
            2 | 3 => (format!("{}i", self.homes[set]), Some(self.now.ints[set])),
            4 => ("bumps".into(), Some(self.now.bumps)),
            5 => {
                self.now.bumps += 1;
                ("bump()".into(), Some(self.now.bumps))
            }
            6 => self.choice(next, Self::int),
            7 => {
                let (source, value) = self.float(next);
                (
                    format!("int({source})"),
                    value
                        .filter(|value| {
                            (-9.223372036854776e18..9.223372036854776e18).contains(value)
                        })
                        .map(|value| value as i64),
                )
            }
            8 => {
                let ((source, value), op) = (self.int(next), self.dice.pick(&["-", "~", "abs"]));
                let apply = |value: i64| {
                    [value.checked_neg(), Some(!value), value.checked_abs()]
                        ["-~a".find(&op[..1])?]
                };
                (format!("({op}({source}))"), value.and_then(apply))
            }
            9 => {
                let (a, b, is_min) = (self.int(next), self.int(next), self.dice.one_in(2));
                let (source, value) =
                    joined(a, ",", b, |a, b| Some(if is_min { a.min(b) } else { a.max(b) }));
                (format!("{}{source}", if is_min { "min" } else { "max" }), value)
            }
            _ => {
                let op = self
                    .dice
                    .pick(&["+", "+", "-", "-", "*", "*", "/", "%", "&", "|", "^", "<<", ">>"]);
                joined(self.int(next), op, self.int(next), |a, b| int_op(op, a, b))
            }
        }
    }

    fn float(&mut self, depth: usize) -> Sum<f64> {
        let (set, next) = (self.dice.below(3), depth.saturating_sub(1));
        let op = self.dice.pick(&["+", "-", "*", "/"]);
        match self.dice.below(if depth == 0 { 2 } else { 12 }) {
            0 => {
                let number = self.dice.pick(&FLOATS);
                (format!("({number:?})"), Some(number))
            }
            1 => (format!("{}f", self.homes[set]), Some(self.now.floats[set])),
            2 => self.choice(next, Self::float),
            3 => joined(self.int(next), op, self.float(next), |a, b| float_op(op, a as f64, b)),
            4 => {
                let ((source, value), axis) = (self.vector(next), self.dice.below(3));
                (format!("{source}.{}", ["x", "y", "z"][axis]), value.map(|value| value[axis]))
            }
            5 => {
                let (source, value) = self.vector(next);
                (
                    format!("length({source})"),
                    value.and_then(|[x, y, z]| finite((x * x + y * y + z * z).sqrt())),
                )
            }
            6 => {
                type Function = fn(f64) -> f64;
                let functions: [(_, Function); 6] = [
                    ("-", |x| -x),
                    ("abs", f64::abs),
                    ("floor", f64::floor),
                    ("ceil", f64::ceil),
                    ("round", f64::round),
                    ("sqrt", f64::sqrt),
                ];
                let ((source, value), (name, apply)) =
                    (self.float(next), self.dice.pick(&functions));
                (format!("({name}({source}))"), value.map(apply).and_then(finite))
            }
            _ => joined(self.float(next), op, self.float(next), |a, b| float_op(op, a, b)),
        }
    }

    /// A float where a vector would do.
    fn spread(&mut self, depth: usize) -> Sum<[f64; 3]> {
        let (source, value) = self.float(depth);
        (source, value.map(|value| [value; 3]))
    }

    fn vector(&mut self, depth: usize) -> Sum<[f64; 3]> {
        let (set, next) = (self.dice.below(3), depth.saturating_sub(1));
        let op = self.dice.pick(&["+", "-", "*", "/"]);
        let apply = |a, b| vector_op(op, a, b, "xyz");
        match self.dice.below(if depth == 0 { 2 } else { 6 }) {
            0 => {
                let [x, y, z] = [(); 3].map(|()| self.float(next));
                (
                    format!("({}, {}, {})", x.0, y.0, z.0),
                    x.1.zip(y.1).zip(z.1).map(|((x, y), z)| [x, y, z]),
                )
            }
            1 => (format!("{}v", self.homes[set]), Some(self.now.vectors[set])),
            2 => self.choice(next, Self::vector),
            3 => joined(self.vector(next), op, self.spread(next), apply),
            4 => joined(self.spread(next), op, self.vector(next), apply),
            _ => joined(self.vector(next), op, self.vector(next), apply),
        }
    }

    fn bool(&mut self, depth: usize) -> Sum<bool> {
        let (op, next) =
            (self.dice.pick(&["<", "<=", ">", ">=", "==", "!="]), depth.saturating_sub(1));
        match self.dice.below(if depth == 0 { 2 } else { 5 }) {
            0 => joined(self.int(next), op, self.int(next), |a, b| Some(compare(op, a, b))),
            1 => joined(self.float(next), op, self.float(next), |a, b| Some(compare(op, a, b))),
            2 => {
                let (source, value) = self.bool(next);
                (format!("(!{source})"), value.map(|value| !value))
            }
            kind => {
                let (is_and, left) = (kind == 3, self.bool(next));
                let right = self.maybe(left.1 == Some(is_and), |model| model.bool(next));
                joined(left, if is_and { "&&" } else { "||" }, right, |a, b| {
                    Some(if is_and { a && b } else { a || b })
                })
            }
        }
    }
}
