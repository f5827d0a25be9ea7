//! What earlier runs and other tools have used.

use super::*;

const THEMES: [&str; 3] = ["Zen Philosophy", "Architectural Brutalism", "Glass Morphism"];
const PARTS: [&str; 3] = ["Form Wizard", "Navigation Center", "Content Card"];

/// Whether `title` keeps the first values of two lists apart.
fn separates(title: &str, first: [&str; 2], second: [&str; 2]) -> bool {
    let mut picker = declared(vec![axis("one", first), axis("two", second)], 0);
    picker.remember_title(title);
    let made = picks(&mut picker, 4);
    !made.iter().any(|d| d.values().eq([first[0], second[0]]))
}

#[test]
fn titles_quote_values_loosely_and_in_any_script() {
    for (title, first, second) in [
        ("Zen Form Wizard - Retreat Booking", [THEMES[0], THEMES[1]], [PARTS[0], PARTS[1]]),
        ("BRUTALIST navigation centre 28", [THEMES[1], THEMES[0]], [PARTS[1], PARTS[0]]),
        ("Glassmorphism content-cards", [THEMES[2], THEMES[0]], [PARTS[2], PARTS[0]]),
        ("水墨风格的音乐播放器", ["水墨", "霓虹"], ["播放器", "日历"]),
        ("雪の日のカレンダー", ["雪", "雨"], ["カレンダー", "タイマー"]),
        ("바다의 달력", ["바다", "사막"], ["달력", "시계"]),
        ("ปฏิทินทะเล", ["ทะเล", "ภูเขา"], ["ปฏิทิน", "นาฬิกา"]),
        ("Северный календарь", ["северное сияние", "пустыня"], ["календари", "часы"]),
    ] {
        assert!(separates(title, first, second), "{title}");
    }
}

#[test]
fn a_title_is_not_misread() {
    assert!(!separates("Calm startup", ["calm", "loud"], ["art", "map"]));
    assert!(!separates("Calm mode", ["calm", "loud"], ["dark mode", "light mode"]));
    assert!(!separates("Calm card 3", ["calm", "loud"], ["3", "4"]));
    assert!(!separates("Dark blue", ["dark blue", "ochre"], ["blue", "green"]));
    assert!(!separates("Calm map", ["calm sea", "calm sky"], ["dial", "map"]));
}

#[test]
fn a_titles_pair_never_returns_whatever_the_other_axes_hold() {
    let axes = vec![axis("Theme", THEMES), axis("Part", PARTS), axis("Size", ["wide", "tall"])];
    for mut picker in [listed(axes.clone(), 0), declared(axes, 0)] {
        picker.remember_title("Zen Form Wizard");
        let made = picks(&mut picker, 150);
        assert!(!made[..2].iter().any(|d| has(d, THEMES[0]) || has(d, PARTS[0])));
        assert!(!made.iter().any(|d| has(d, THEMES[0]) && has(d, PARTS[0])));
    }
}

#[test]
fn a_titles_pair_is_not_used_up_after_the_other_declared_combinations() {
    let mut picker = declared(grid("d", &[2; 5]), 0);
    picker.remember_title("d0v0 d1v0");
    let made = picks(&mut picker, 30);
    assert_eq!(made.iter().filter(|direction| direction.values().count() == 5).count(), 24);
    assert!(!made.iter().any(|d| has(d, "d0v0") && has(d, "d1v0")));
}

#[test]
fn lists_whose_pairs_are_all_taken_are_used_one_at_a_time() {
    let mut picker = listed(vec![axis("Theme", THEMES), axis("Part", PARTS)], 0);
    for theme in THEMES {
        PARTS.iter().for_each(|part| picker.remember_title(&format!("{theme} {part}")));
    }
    let made = picks(&mut picker, 30);
    assert_eq!(different(&made, usize::MAX), 30);
    for direction in &made {
        assert_eq!(THEMES.iter().chain(&PARTS).filter(|label| has(direction, label)).count(), 1);
        assert!(direction.values().count() >= 3, "{direction}");
    }
    assert!(PARTS.iter().all(|part| made.iter().any(|direction| has(direction, part))));
}

#[test]
fn memory_applies_to_axes_that_come_later() {
    let mut picker = Picker::new(sources(), 0);
    picker.remember_title("Zen Form Wizard");
    picker.remember(&Direction::from_iter([("Style", THEMES[1]), ("Widget", PARTS[1])]));
    picker.pick();
    picker.add_planned(vec![axis("Theme", THEMES), axis("Part", PARTS)]);
    let made = picks(&mut picker, 40);
    assert!(has(&made[0], THEMES[2]) && has(&made[0], PARTS[2]));
    assert!(!made.iter().any(|d| has(d, THEMES[0]) && has(d, PARTS[0])));
}

#[test]
fn an_edited_spec_keeps_the_memory() {
    let before = picks(&mut declared(vec![axis("Theme", THEMES), axis("Part", PARTS)], 0), 7);
    let mut picker = declared(vec![axis("Widget", PARTS), axis("Style", THEMES)], 0);
    before.iter().for_each(|direction| picker.remember(direction));
    let after = picks(&mut picker, 3);
    assert!(after[..2].iter().all(|d| d.values().count() == 2 && distance(d, &before) == 1));
    assert!(after[2].values().count() > 2);
}
