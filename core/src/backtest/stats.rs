//! Whether paired differences show more than chance.

use serde::Serialize;

use super::numbers::Sorted;

/// How often two solvers that are alike may be called different.
pub(crate) const FALSE_ALARM_RATE: f64 = 0.05;
const RESAMPLES: usize = 2000;
const SEED: u64 = 0x00c0_ffee;

/// How a candidate compares with a baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub enum Judgement {
    /// It gets more, beyond chance.
    Better,
    /// It gets less, beyond chance.
    Worse,
    /// The auctions so far do not show either.
    CannotTellYet,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Test {
    pub(crate) verdict: Judgement,
    pub(crate) ahead: usize,
    pub(crate) behind: usize,
    pub(crate) ties: usize,
    /// Two-sided.
    pub(crate) sign_test_p: f64,
    /// For the sum of the differences, in wei.
    pub(crate) interval: [f64; 2],
    pub(crate) confidence: f64,
}

/// SplitMix64, so that the same rows give the same interval everywhere.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.next()) * bound as u128) >> 64) as usize
    }
}

/// The chance of a split at least as uneven from a fair coin.
fn sign_test(ahead: usize, behind: usize) -> f64 {
    let tosses = (ahead + behind) as f64;
    // In logarithms, since 2^-n underflows from about a thousand tosses on.
    let (mut log_chance, mut tail) = (-tosses * std::f64::consts::LN_2, 0.0);
    for heads in (0..=ahead.min(behind)).map(|heads| heads as f64) {
        tail += log_chance.exp();
        log_chance += ((tosses - heads) / (heads + 1.0)).ln();
    }
    (2.0 * tail).min(1.0)
}

/// The 95 % interval of the sum of as many draws as there are `differences`, by resampling them.
pub(super) fn interval_of_sum(differences: &[f64]) -> [f64; 2] {
    if differences.iter().all(|it| *it == 0.0) {
        return [0.0; 2];
    }
    let mut random = Random(SEED);
    let mut resample = |_| {
        let draws =
            differences.iter().filter_map(|_| differences.get(random.below(differences.len())));
        draws.sum::<f64>()
    };
    let sums: Sorted = (0..RESAMPLES).map(&mut resample).collect();
    [FALSE_ALARM_RATE / 2.0, 1.0 - FALSE_ALARM_RATE / 2.0]
        .map(|q| sums.percentile(q).unwrap_or(0.0))
}

/// A difference is claimed only if both tests find it. The sign test is exact, so it bounds the
/// false alarms even where a few large auctions make the bootstrap too sure of itself.
pub(super) fn test(differences: &[f64]) -> Test {
    let count = |is_counted: fn(&&f64) -> bool| differences.iter().filter(is_counted).count();
    let (ahead, behind) = (count(|it| **it > 0.0), count(|it| **it < 0.0));
    let (sign_test_p, interval @ [low, high]) =
        (sign_test(ahead, behind), interval_of_sum(differences));
    let verdict = match sign_test_p < FALSE_ALARM_RATE {
        true if low > 0.0 && ahead > behind => Judgement::Better,
        true if high < 0.0 && behind > ahead => Judgement::Worse,
        _ => Judgement::CannotTellYet,
    };
    let (ties, confidence) = (differences.len() - ahead - behind, 1.0 - FALSE_ALARM_RATE);
    Test { verdict, ahead, behind, ties, sign_test_p, interval, confidence }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Auctions whose sizes span six orders of magnitude, solved twice with noise.
    fn run(random: &mut Random, auctions: usize, edge: f64) -> Judgement {
        let mut unit = || random.below(1 << 30) as f64 / f64::from(1 << 30);
        let difference = |_| 10_f64.powf(10.0 + 6.0 * unit()) * (edge + unit() - unit());
        test(&(0..auctions).map(difference).collect::<Vec<_>>()).verdict
    }

    #[test]
    fn equal_solvers_are_called_different_at_no_more_than_the_stated_rate() {
        let mut random = Random(1);
        for auctions in [3, 12, 40] {
            let runs = (0..200).map(|_| run(&mut random, auctions, 0.0));
            let alarms = runs.filter(|verdict| *verdict != Judgement::CannotTellYet).count();
            assert!(
                alarms as f64 <= 200.0 * FALSE_ALARM_RATE,
                "{alarms} alarms on {auctions} auctions"
            );
        }
    }

    #[test]
    fn a_real_edge_is_found_in_either_direction() {
        assert_eq!(run(&mut Random(2), 300, 0.5), Judgement::Better);
        assert_eq!(run(&mut Random(3), 300, -0.5), Judgement::Worse);
    }

    #[test]
    fn many_small_wins_do_not_outweigh_large_losses() {
        let differences = [vec![1.0; 90], vec![-1000.0; 10]].concat();
        assert_eq!(test(&differences).verdict, Judgement::CannotTellYet);
    }

    #[test]
    fn the_sign_test_is_the_binomial_tail() {
        assert!((sign_test(9, 1) - 22.0 / 1024.0).abs() < 1e-12);
        assert_eq!(sign_test(0, 0), 1.0);
        assert!((sign_test(5100, 4900) - 0.0466).abs() < 1e-3);
    }
}
