//! The level's seeded generator. Ranges are mapped here, so that no upgrade can change a trace.

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::Rng;

use crate::value::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Generator(Pcg64Mcg);

impl Generator {
    pub fn new(seed: u64) -> Self {
        /// An odd number with bits everywhere, so that small seeds start far apart.
        const SPREAD: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
        let mut mixer = Pcg64Mcg::new((u128::from(seed) << 1 | 1).wrapping_mul(SPREAD));
        Self(Pcg64Mcg::new(u128::from(mixer.next_u64()) << 64 | u128::from(mixer.next_u64())))
    }

    pub(super) fn from_state(state: u128) -> Self {
        Self(Pcg64Mcg::new(state))
    }

    pub(super) fn state(&self) -> u128 {
        self.0.state()
    }

    pub fn draw(&mut self, draw: Draw) -> Value {
        match draw {
            Draw::Int { low, high } => {
                Value::Int(low.wrapping_add_unsigned(self.up_to(high.abs_diff(low))))
            }
            Draw::Float { low, high } => {
                let share = self.unit();
                Value::Float((low * (1.0 - share) + high * share).clamp(low, high))
            }
            Draw::Chance(probability) => Value::Bool(self.unit() < probability),
        }
    }

    /// From 0 to `most`, each as likely as the next.
    pub fn up_to(&mut self, most: u64) -> u64 {
        let mask = u64::MAX.checked_shr(most.leading_zeros()).unwrap_or(0);
        loop {
            let candidate = self.0.next_u64() & mask;
            if candidate <= most {
                return candidate;
            }
        }
    }

    /// From 0 up to, but without, 1.
    fn unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Draw {
    /// Both ends are included.
    Int {
        low: i64,
        high: i64,
    },
    Float {
        low: f64,
        high: f64,
    },
    Chance(f64),
}

impl Draw {
    /// A fixed outcome as the value of this draw, if it is a possible one.
    pub fn admit(self, outcome: &Value) -> Option<Value> {
        let number = match *outcome {
            Value::Float(number) => Some(number),
            _ => outcome.as_int().map(|int| int as f64),
        };
        match (self, outcome) {
            (Self::Chance(p), &Value::Bool(hit)) => {
                Some(Value::Bool(hit)).filter(|_| if hit { p > 0.0 } else { p < 1.0 })
            }
            (Self::Chance(_), _) | (_, Value::Bool(_)) => None,
            (Self::Int { low, high }, _) => {
                outcome.as_int().filter(|int| (low..=high).contains(int)).map(Value::Int)
            }
            (Self::Float { low, high }, _) => {
                number.filter(|x| (low..=high).contains(x)).map(Value::Float)
            }
        }
    }
}

impl std::fmt::Display for Draw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Int { low, high } => write!(f, "random({low}..={high})"),
            Self::Float { low, high } => write!(f, "random({low:?}..{high:?})"),
            Self::Chance(probability) => write!(f, "chance({probability})"),
        }
    }
}
