//! Zones: the times that some timers may have left, as bounds on their differences.

const UNBOUNDED: i64 = i64::MAX / 4;
/// A longer wait might not fit in a sum of bounds.
pub const LONGEST_WAIT: i64 = 1 << 48;

/// Clock 0 is always zero, and the timers count from 1. Every bound is as tight as the others imply,
/// so two zones are equal only if they are the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Zone {
    clocks: usize,
    /// At `a * clocks + b`: the most that `a - b` may be.
    bounds: Vec<i64>,
}

impl Default for Zone {
    fn default() -> Self {
        Self { clocks: 1, bounds: vec![0] }
    }
}

impl Zone {
    pub fn bound(&self, a: usize, b: usize) -> i64 {
        self.bounds[a * self.clocks + b]
    }

    /// Whether it has all the points of another.
    pub fn holds(&self, other: &Self) -> bool {
        self.bounds.iter().zip(&other.bounds).all(|(own, other)| own >= other)
    }

    /// Its timers are each one of this zone's clocks, plus a constant.
    pub fn select(&self, timers: impl IntoIterator<Item = (usize, i64)>) -> Self {
        let all = Vec::from_iter([(0, 0)].into_iter().chain(timers));
        let row = |&(a, x): &(usize, i64)| all.iter().map(move |&(b, y)| self.bound(a, b) + x - y);
        Self { clocks: all.len(), bounds: all.iter().flat_map(row).collect() }
    }

    /// The timers of both, with nothing known of how those of one stand to the other's.
    pub fn product(&self, other: &Self) -> Self {
        let clocks = self.clocks + other.clocks - 1;
        let split = |it: usize| if it < self.clocks { (it, 0) } else { (0, it + 1 - self.clocks) };
        let bound = |at: usize| {
            let (a, b) = (split(at / clocks), split(at % clocks));
            self.bound(a.0, b.0) + other.bound(a.1, b.1)
        };
        Self { clocks, bounds: (0..clocks * clocks).map(bound).collect() }
    }

    /// The part in which `a - b` is at most so much, if there is any.
    pub fn within(mut self, a: usize, b: usize, most: i64) -> Option<Self> {
        if most + self.bound(b, a) < 0 {
            return None;
        }
        if most < self.bound(a, b) {
            for at in 0..self.bounds.len() {
                let through =
                    self.bound(at / self.clocks, a) + most + self.bound(b, at % self.clocks);
                self.bounds[at] = self.bounds[at].min(through);
            }
        }
        Some(self)
    }

    /// Adds all that it comes to as time passes, while each timer that runs has a tick left.
    pub fn elapsed(mut self, is_running: impl Fn(usize) -> bool) -> Self {
        let (clocks, runs) = (self.clocks, |clock| clock > 0 && is_running(clock - 1));
        for b in (1..clocks).filter(|&b| runs(b)) {
            for a in (0..clocks).filter(|&a| !runs(a)) {
                self.bounds[a * clocks + b] = if a == 0 { -1 } else { UNBOUNDED };
            }
        }
        for via in 0..clocks {
            for at in 0..self.bounds.len() {
                let through = self.bound(at / clocks, via) + self.bound(via, at % clocks);
                self.bounds[at] = self.bounds[at].min(through);
            }
        }
        self
    }

    /// Its parts that lie outside another.
    pub fn minus(&self, other: &Self) -> Vec<Self> {
        let (mut parts, mut rest) = (vec![], self.clone());
        for (at, &most) in other.bounds.iter().enumerate() {
            let (a, b) = (at / self.clocks, at % self.clocks);
            if most < rest.bound(a, b) {
                parts.extend(rest.clone().within(b, a, -most - 1));
                let Some(inside) = rest.within(a, b, most) else { return vec![self.clone()] };
                rest = inside;
            }
        }
        parts
    }

    /// One of its points, away from its edges where that can be, with clock 0 first.
    pub fn middle(&self) -> Vec<i64> {
        let (mut zone, mut point) = (Some(self.clone()), vec![0]);
        while let Some(rest) = zone.filter(|_| point.len() < self.clocks) {
            let clock = point.len();
            // A third of the way is seldom where two timers meet.
            let (least, most) = (-rest.bound(0, clock), rest.bound(clock, 0));
            let value = least + (most - least) * (clock as i64 + 1) / (clock as i64 + 5);
            zone = rest.within(clock, 0, value).and_then(|zone| zone.within(0, clock, -value));
            point.push(value);
        }
        point
    }
}

#[test]
fn a_difference_of_zones_has_just_the_points_of_one_that_the_other_lacks() {
    let square = Zone::default().select([(0, 6)]).elapsed(|_| true);
    let square = square.product(&square);
    let has = |zone: &Zone, point: [i64; 3]| {
        (0..9).all(|it| point[it / 3] - point[it % 3] <= zone.bounds[it])
    };
    let band =
        square.clone().within(1, 2, 1).and_then(|it| it.within(2, 1, 0)?.within(1, 0, 4)).unwrap();
    let parts = square.minus(&band);
    for (x, y) in (0..8).flat_map(|x| (0..8).map(move |y| (x, y))) {
        let is_in_square = (1..=6).contains(&x) && (1..=6).contains(&y);
        let is_in_band = (0..=1).contains(&(x - y)) && x <= 4;
        let count = parts.iter().filter(|part| has(part, [0, x, y])).count();
        assert_eq!(count, usize::from(is_in_square && !is_in_band), "{x}, {y}");
    }
    assert!(parts.iter().all(|part| has(part, part.middle().try_into().unwrap())));
}
