//! The actions against a model that shares no code with them: wide integers, the standard library's
//! parser, and actions by their numbers in a map.

use proptest::prelude::*;

use super::*;
use crate::value::seeded;

fn model_int(old: i64, action: i64, source: i64) -> Option<i64> {
    let (c, s) = (i128::from(old), i128::from(source));
    let power = || (0..s.unsigned_abs().min(128 + s.unsigned_abs() % 2)).map(|_| c);
    let product = || power().try_fold(1_i128, i128::checked_mul);
    let wide = match action {
        0 => s,
        1 => c + s,
        2 => c * s,
        3 => c - s,
        4 => c.checked_div(s)?,
        5 => c & s,
        6 => c | s,
        12 => c - c.checked_div(s)? * s,
        13 => (c | s) - (c & s),
        15 => c - (c & s),
        16 if s < 0 => 1_i128.checked_div(product().unwrap_or(i128::MAX))?,
        16 => product()?,
        30 => (c + s - (c - s).abs()) / 2,
        31 => (c + s + (c - s).abs()) / 2,
        _ => return None,
    };
    wide.try_into().ok()
}

#[expect(clippy::disallowed_methods, reason = "the model must not share libm with the code")]
fn model_float(c: f64, action: i64, s: f64) -> Option<f64> {
    let result = match action {
        0 => s,
        1 => c + s,
        2 => c * s,
        3 => c - s,
        4 => c / s,
        12 => c.trunc() % s.trunc(),
        16 => c.powf(s),
        30 => c.min(s),
        31 => c.max(s),
        _ => f64::NAN,
    };
    result.is_finite().then_some(result)
}

/// Two `pow`s may differ in their last bit. Every other action is exact.
fn agree(action: Change, ours: Option<f64>, model: Option<f64>) -> bool {
    let slack = u64::from(action == Change::Pow);
    let is_close = |(a, b): (f64, f64)| a.to_bits().abs_diff(b.to_bits()) <= slack;
    ours == model || ours.zip(model).is_some_and(is_close)
}

fn actions() -> impl Strategy<Value = Change> {
    prop::sample::select(&Change::ALL[..])
}

fn ints() -> impl Strategy<Value = i64> {
    prop_oneof![-2..3_i64, -70..70_i64, any::<i64>(), Just(i64::MIN), Just(i64::MAX)]
}

fn floats() -> impl Strategy<Value = f64> {
    prop_oneof![(-8..9).prop_map(|quarters| f64::from(quarters) / 4.0), -1e3..1e3, any::<f64>()]
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn ints_match_the_model(old in ints(), action in actions(), s in ints(), tail in "(\\.9|kg)?") {
        let source = format!("{s}{tail}");
        let result = int(old, action, source.as_bytes());
        prop_assert_eq!(result.ok(), model_int(old, action.number(), s));
        if let Some(error) = must_fail(&Type::Int, action, Some(source.as_bytes()), None) {
            prop_assert_eq!(result, Err(error));
        }
    }

    #[test]
    fn floats_match_the_model(old in floats(), action in actions(), s in floats()) {
        let source = format!("{s:e}");
        let result = float(old, action, source.as_bytes());
        prop_assert!(agree(action, result.ok(), model_float(old, action.number(), s)));
        if let Some(error) = must_fail(&Type::Float, action, Some(source.as_bytes()), None) {
            prop_assert_eq!(result, Err(error));
        }
    }

    #[test]
    fn vectors_match_the_model(
        old in [floats(), floats(), floats()],
        action in actions(),
        source in prop::collection::vec(floats(), 1..=3),
        skipped in 0..7_i64,
    ) {
        let words: Vec<_> = source.iter().map(f64::to_string).collect();
        let start = Vec3::new(old[0], old[1], old[2]);
        let result = vec3(start, action, words.join(" ").as_bytes(), skipped).ok();
        let model = [0, 1, 2].map(|axis| {
            let s = *source.get(if source.len() == 1 { 0 } else { axis }).unwrap_or(&0.0);
            let is_skipped = skipped >> axis & 1 == 1;
            if is_skipped { Some(old[axis]) } else { model_float(old[axis], action.number(), s) }
        });
        prop_assert_eq!(result.is_none(), model.contains(&None));
        for (ours, model) in result.iter().flat_map(|v| [v.x, v.y, v.z]).zip(model) {
            prop_assert!(agree(action, Some(ours), model));
        }
    }
}

#[test]
fn actions_have_their_map_numbers() {
    let known = (-1..40).filter_map(|number| Change::from_number(number).ok());
    assert_eq!(
        known.map(|action| format!("{} {action}", action.number())).collect::<Vec<_>>().join(", "),
        "0 Replace, 1 Add, 2 Mul, 3 Sub, 4 Div, 5 And, 6 Or, 11 Append, 12 Mod, 13 Xor, \
         15 ClearBits, 16 Pow, 30 Min, 31 Max"
    );
}

#[test]
fn strings_are_only_replaced_and_appended_to() {
    let edits: Vec<_> = Change::ALL.iter().filter_map(|a| Some((*a, text(*a).ok()?))).collect();
    assert_eq!(edits, [(Change::Replace, TextEdit::Replace), (Change::Append, TextEdit::Append)]);
}

#[test]
fn times_are_seconds_and_bools_are_bits() {
    assert_eq!(time(60, Change::Add, b"0.5", 60), Ok(90));
    assert_eq!(time(5, Change::Div, b"2", 60), Ok(3));
    assert_eq!(time(120, Change::Pow, b"3", 60), Ok(480));
    assert_eq!(time(450, Change::Mod, b"4", 60), Ok(180));
    assert_eq!(bool(true, Change::Xor, b"2"), Ok(false));
    assert!(bool(true, Change::Add, b"1").is_err());
}

#[test]
fn sure_failures_are_known_before_the_run() {
    let says = |key, action, source: &str, skipped| {
        must_fail(&key, action, Some(source.as_bytes()), skipped).map(|error| error.to_string())
    };
    let or = says(Type::Float, Change::Or, "1", None);
    assert_eq!(or.unwrap(), "Or works on ints, bits and bools, not on a float");
    assert_eq!(says(Type::Int, Change::Div, "0.5", None).unwrap(), "division by zero");
    assert_eq!(says(Type::Vec3, Change::Div, "2 0 4", Some(1)).unwrap(), "division by zero");
    assert_eq!(says(Type::Vec3, Change::Div, "2 0 4", Some(2)), None);
    assert_eq!(says(Type::Vec3, Change::Div, "2 0 4", None), None);
    assert_eq!(says(Type::Int, Change::Add, "9223372036854775807", None), None);
}
