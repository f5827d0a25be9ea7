//! What holds for every run of picks.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const ALL: usize = usize::MAX;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn declared_combinations_are_all_used_first_even_across_runs(
        sizes in vec(1..5usize, 1..5), run in 3..40usize, seed: u64,
    ) {
        let total: usize = sizes.iter().product();
        let mut made = Vec::new();
        while made.len() < total + 10 {
            let mut picker = declared(grid("d", &sizes), seed);
            made.iter().for_each(|direction| picker.remember(direction));
            made.extend(picks(&mut picker, run));
        }
        prop_assert_eq!(different(&made, ALL), made.len());
        for (number, direction) in made.iter().enumerate() {
            let own = direction.iter().filter(|(axis, _)| axis.starts_with('d')).count();
            prop_assert_eq!(own, sizes.len());
            prop_assert_eq!(direction.iter().count() == own, number < total);
        }
    }

    #[test]
    fn any_lists_give_readable_directions_that_never_repeat(
        sizes in vec(1..9usize, 0..13), small: bool, seed: u64,
    ) {
        let mut picker = Picker::new(Sources { listed: grid("l", &sizes), small, ..sources() }, seed);
        let made = picks(&mut picker, 30);
        prop_assert_eq!(different(&made, ALL), made.len());
        let widths = if small { 2..=3 } else { 3..=5 };
        prop_assert!(made.iter().all(|direction| widths.contains(&direction.iter().count())));
    }
}

#[test]
fn a_seed_gives_one_sequence() {
    let run = |seed| picks(&mut listed(grid("l", &[6, 6]), seed), 20);
    assert_eq!(run(7), run(7));
    assert_ne!(run(7), run(8));
}
