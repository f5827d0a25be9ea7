use proptest::prelude::*;

use super::*;

const MAKER: Post = Post { role: Role::MAKER, member: 0 };
const JUDGE: Post = Post { role: Role::JUDGE, member: 0 };
const ALONE: &Claim = &Claim { post: MAKER, then: Vec::new(), is_follow_up: false };
const WIDTH: usize = 5;

fn capped(cents: u32) -> Budget {
    Budget::new(Limits { cost: Some(Usd::cents(cents)), ..Limits::default() }, Spend::default())
}

fn costing(cents: u32) -> Usage {
    Usage { cost: Some(Usd::cents(cents)), tokens: None }
}

fn known(mut budget: Budget, cents: u32) -> Budget {
    budget.introduce(MAKER, Seen { highest: costing(cents), proven: true }, Usage::default());
    budget
}

fn call(budget: &mut Budget, ending: &Ending, usage: Usage) {
    let forfeit = budget.forfeit(MAKER);
    budget.start(ALONE);
    budget.charge(MAKER, ending, usage, forfeit);
    budget.release(MAKER);
}

fn at_once(budget: &mut Budget) -> u64 {
    while budget.running() < 100 && budget.verdict(ALONE) == Verdict::Fits {
        budget.start(ALONE);
    }
    budget.running()
}

/// Runs agents with these costs, finishing in an order drawn from `order`, until the budget or the
/// costs run out. Returns what they used beyond the reservations in force at the last admission.
fn simulate(budget: &mut Budget, costs: &[u32], order: &[usize]) -> Usd {
    let (mut costs, mut order) = (costs.iter().copied().peekable(), order.iter().cycle());
    let (mut running, mut excess) = (Vec::new(), Usd::ZERO);
    loop {
        while running.len() < WIDTH
            && costs.peek().is_some()
            && budget.verdict(ALONE) == Verdict::Fits
        {
            let forfeit = budget.forfeit(MAKER);
            // A lone agent may be let in under less than the first estimate.
            let held =
                if running.is_empty() { forfeit.cost } else { budget.reservation(MAKER).cost };
            budget.start(ALONE);
            running.push((costs.next().unwrap(), forfeit));
            excess = running.iter().map(|&(cents, _)| Usd::cents(cents).saturating_sub(held)).sum();
        }
        if running.is_empty() {
            return excess;
        }
        let (cents, forfeit) = running.swap_remove(order.next().unwrap() % running.len());
        budget.charge(MAKER, &Ending::Done, costing(cents), forfeit);
        budget.prove(MAKER);
        budget.release(MAKER);
    }
}

proptest! {
    #![proptest_config(crate::seeded_cases(512))]

    #[test]
    fn equal_costs_use_the_cap_to_the_last_whole_call(
        each in 1..400_u32, cap in 0..3000_u32, order in prop::collection::vec(0..WIDTH, 1..9),
    ) {
        let mut budget = known(capped(cap), each);
        prop_assert_eq!(budget.room(ALONE).unwrap().calls, u64::from(cap / each));
        simulate(&mut budget, &[each; 3001], &order);
        prop_assert_eq!(budget.spent().cost_usd, Usd::cents(cap / each * each));
        prop_assert_eq!(budget.verdict(ALONE), Verdict::Exhausted(Stop::Cost));
    }

    #[test]
    fn every_candidate_that_is_paid_for_can_be_judged_within_the_cap(
        maker in 1..300_u32, judge in 1..100_u32, cap in 0..3000_u32,
        order in prop::collection::vec(0..WIDTH, 1..9),
    ) {
        let mut budget = known(capped(cap), maker);
        budget.introduce(JUDGE, Seen { highest: costing(judge), proven: true }, Usage::default());
        let making = Claim { post: MAKER, then: vec![JUDGE], is_follow_up: false };
        let judging = Claim { post: JUDGE, then: Vec::new(), is_follow_up: true };
        let (mut running, mut order) = (Vec::new(), order.iter().cycle());
        loop {
            while running.len() < WIDTH && budget.verdict(&making) == Verdict::Fits {
                budget.start(&making);
                running.push(MAKER);
            }
            let Some(index) = order.next().unwrap().checked_rem(running.len()) else { break };
            let post = running.swap_remove(index);
            budget.charge(post, &Ending::Done, costing(if post == MAKER { maker } else { judge }), Amount::default());
            budget.release(post);
            if post == MAKER {
                budget.release_hold(JUDGE);
                prop_assert_eq!(budget.verdict(&judging), Verdict::Fits);
                budget.start(&judging);
                running.push(JUDGE);
            }
        }
        prop_assert_eq!(budget.spent().cost_usd, Usd::cents(cap - cap % (maker + judge)));
    }

    #[test]
    fn a_cost_below_the_first_estimate_needs_no_history(
        each in 1..=150_u32, spare in 0..3000_u32, order in prop::collection::vec(0..WIDTH, 1..9),
    ) {
        let cap = each + spare;
        let mut budget = capped(cap);
        simulate(&mut budget, &[each; 3200], &order);
        prop_assert_eq!(budget.spent().cost_usd, Usd::cents(cap / each * each));
    }

    #[test]
    fn uneven_costs_pass_the_cap_only_by_the_last_agents_excess(
        costs in prop::collection::vec(1..500_u32, 1..120), cap in 1..6000_u32,
        order in prop::collection::vec(0..WIDTH, 1..9),
    ) {
        let mut budget = capped(cap);
        let excess = simulate(&mut budget, &costs, &order);
        prop_assert!(budget.spent().cost_usd <= Usd::cents(cap) + excess);
    }

    #[test]
    fn uneven_costs_below_the_dearest_seen_never_pass_the_cap(
        costs in prop::collection::vec(1..=300_u32, 1..120), cap in 1..6000_u32,
        order in prop::collection::vec(0..WIDTH, 1..9),
    ) {
        let mut budget = known(capped(cap), 300);
        simulate(&mut budget, &costs, &order);
        prop_assert!(budget.spent().cost_usd <= Usd::cents(cap));
    }
}

#[test]
fn the_default_cap_admits_a_full_first_wave_and_a_small_cap_admits_one() {
    assert!(at_once(&mut capped(1000)) >= 5);
    assert_eq!(at_once(&mut capped(10)), 1);
    assert_eq!(at_once(&mut capped(0)), 0);
}

#[test]
fn a_cheap_failure_does_not_lower_the_reservation() {
    let mut budget = capped(400);
    call(&mut budget, &Ending::Failed(String::new()), costing(1));
    assert_eq!(at_once(&mut budget), 2);
}

#[test]
fn a_call_killed_before_it_reports_is_charged_its_reservation() {
    let mut budget = known(capped(1000), 40);
    call(&mut budget, &Ending::TimedOut, Usage::default());
    call(&mut budget, &Ending::Interrupted, costing(5));
    call(&mut budget, &Ending::RateLimited(None), Usage::default());
    assert_eq!(
        (budget.spent().cost_usd, budget.spent().estimated_usd),
        (Usd::cents(45), Usd::cents(40))
    );
}

#[test]
fn an_estimate_alone_never_passes_the_cap() {
    let mut budget = capped(10);
    call(&mut budget, &Ending::TimedOut, Usage::default());
    assert_eq!(
        (budget.spent().cost_usd, budget.verdict(ALONE)),
        (Usd::cents(10), Verdict::Exhausted(Stop::Cost))
    );
}

#[test]
fn only_the_users_own_cap_minds_an_agent_that_reports_no_cost() {
    for cost_is_default in [true, false] {
        let limits = Limits { cost: Some(Usd::cents(1000)), cost_is_default, ..Limits::default() };
        let mut budget = Budget::new(limits, Spend::default());
        call(&mut budget, &Ending::Done, Usage::default());
        budget.prove(MAKER);
        assert_eq!(budget.blind_cap(MAKER).is_none(), cost_is_default);
        assert_eq!(at_once(&mut budget), if cost_is_default { 100 } else { 1 });
    }
}

#[test]
fn an_allowance_is_tight_but_never_cuts_off_a_normal_call() {
    let allowance = |budget: Budget| budget.allowance(MAKER, WIDTH);
    assert_eq!(allowance(known(capped(40), 40)), Some(Usd::cents(60)));
    assert_eq!(allowance(known(capped(540), 40)), Some(Usd::cents(140)));
    assert_eq!(allowance(known(capped(100_000), 40)), Some(Usd::cents(600)));
    assert_eq!(allowance(capped(10)), Some(Usd::cents(10)));
    assert_eq!(allowance(Budget::new(Limits::default(), Spend::default())), None);
}

#[test]
fn a_part_of_a_killed_calls_use_is_raised_to_its_reservation_and_never_lowered() {
    for (reported, charged) in [(5, 40), (70, 70)] {
        let mut budget = known(capped(1000), 40);
        call(&mut budget, &Ending::TimedOut, costing(reported));
        budget.top_up(MAKER, costing(reported), Amount::default());
        assert_eq!(budget.spent().cost_usd, Usd::cents(charged));
    }
}
