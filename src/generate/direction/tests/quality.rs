//! Distance and evenness, against brute force and against chance.

use std::collections::HashMap;

use super::*;

/// The combination with this number, counting with the first axis fastest.
fn combination(axes: &[Axis], mut number: usize) -> Direction {
    let digit = |axis: &Axis| {
        let choice = &axis.choices[number % axis.choices.len()];
        number /= axis.choices.len();
        (axis.name.clone(), choice.label.clone())
    };
    axes.iter().map(digit).collect()
}

/// Each direction's distance from the nearest before it.
fn distances(made: &[Direction]) -> Vec<usize> {
    (0..made.len()).map(|at| distance(&made[at], &made[..at])).collect()
}

/// How far apart the most and the least used pair of the first two axes' values are.
fn pair_spread(made: &[Direction], pairs: usize) -> usize {
    let mut uses = HashMap::<Vec<_>, usize>::new();
    made.iter().for_each(|d| *uses.entry(d.values().take(2).collect()).or_default() += 1);
    let least = if uses.len() < pairs { 0 } else { *uses.values().min().unwrap() };
    uses.values().max().unwrap() - least
}

#[test]
fn only_evenness_keeps_a_pick_from_the_greatest_distance() {
    for sizes in [&[4, 4][..], &[3, 3, 3], &[2, 3, 5], &[4, 4, 4], &[3, 3, 3, 3], &[2; 6]] {
        let (axes, total) = (grid("d", sizes), sizes.iter().product());
        let all: Vec<_> = (0..total).map(|number| combination(&axes, number)).collect();
        let made = picks(&mut declared(axes.clone(), 2), total);
        for (at, picked) in distances(&made).into_iter().enumerate() {
            for further in all.iter().filter(|other| distance(other, &made[..at]) > picked) {
                let instead = [&made[..at], std::slice::from_ref(further)].concat();
                assert!(axes.iter().any(|axis| spread(&instead, axis) > 2), "{sizes:?} at {at}");
            }
            assert!(axes.iter().all(|axis| spread(&made[..at], axis) <= 2), "{sizes:?} at {at}");
        }
    }
}

#[test]
#[expect(clippy::print_stdout, reason = "the manual quotes these figures")]
fn large_spaces_are_covered_better_than_by_chance() {
    for (sizes, count) in [(&[10; 3][..], 80), (&[10; 5], 250), (&[40; 6], 200), (&[3; 12], 100)] {
        let axes = grid("d", sizes);
        let picked = picks(&mut declared(axes.clone(), 0), count);
        let draw = |n| combination(&axes, (hash::mix(0, n as u64) >> 32) as usize);
        let random: Vec<_> = (0..count).map(draw).collect();
        let [picked, random] = [picked, random].map(|made| {
            let nearest = distances(&made).into_iter().min().unwrap();
            let values = axes.iter().map(|axis| spread(&made, axis)).max().unwrap();
            (nearest, values, pair_spread(&made, sizes[0] * sizes[1]))
        });
        println!(
            "{count} of {sizes:?}: (distance, spread, pair spread) {picked:?}, random {random:?}"
        );
        assert!(picked.0 > random.0 && picked.1 <= 2 && picked.2 < random.2);
    }
}
