//! The brain data against the paper's tables, and the CANN's training.

#[path = "../../examples/brain/published.rs"]
mod published;

use fieldlaw::fit::Optimiser;
use fieldlaw::fit::{Constraint, Options, identify};
use fieldlaw::law::{Form, Formula, Law, Measure, cann};
use fieldlaw::loss::Data;
use published::{REGIONS, data, mean_squared_error, r_squared, tables};

fn fitted(data: &Data, options: &Options) -> Formula {
    let fit = identify(data, options, &|_| ()).unwrap();
    assert!(fit.converged, "{}", fit.stop);
    let Law::Formula(formula) = fit.law else { panic!("not a formula") };
    formula
}

fn error(data: &Data, formula: &Formula) -> f64 {
    mean_squared_error(data, &Law::Formula(formula.clone()))
}

fn papers_error(region: &str) -> f64 {
    let column = tables().into_iter().find(|c| c.table == 5 && c.region == region).unwrap();
    mean_squared_error(&data(region, "all"), &column.law())
}

fn penalised(l1: f64, l2: f64) -> Options {
    let mut options = Options::new("cann");
    (options.details.l1, options.details.l2) = (l1, l2);
    options
}

#[test]
fn weights_of_tables_6_and_7_give_their_r_squared() {
    let mut differing = Vec::new();
    for column in tables().iter().filter(|column| column.table >= 6) {
        let found = r_squared(&data(&column.region, &column.training), &column.law());
        if found.iter().zip(column.r_squared).any(|(a, b)| (a - b).abs() > 2e-3) {
            differing.push(format!("{} {}", column.region, column.model));
        }
    }
    assert_eq!(differing, ["corona-radiata mooney-rivlin", "corona-radiata gent"]);
}

#[test]
fn cann_beats_the_papers_weights_with_terms_in_i2_alone() {
    for region in REGIONS {
        let data = data(region, "all");
        let formula = fitted(&data, &Options::new("cann"));
        assert!(error(&data, &formula) < papers_error(region), "{region}");
        for term in &formula.terms {
            assert!(matches!(term.form, Form::Invariant { measure: Measure::I2, .. }), "{formula}");
            assert!(formula.parameters[term.modulus].value > 0.0);
        }
    }
}

#[test]
fn absolute_error_gives_the_papers_neo_hooke_moduli() {
    for (region, modulus) in REGIONS.into_iter().zip([1.8159, 0.8792, 0.9412, 0.5388]) {
        let mut data = data(region, "all");
        data.curves.iter_mut().for_each(|curve| curve.absolute_error = true);
        let found = fitted(&data, &Options::new("neo-hooke")).parameters[0].value;
        assert!((found / modulus - 1.0).abs() < 0.06, "{region}: {found}");
    }
}

#[test]
fn auto_has_a_fifth_of_the_papers_error_with_two_terms() {
    for region in REGIONS {
        let data = data(region, "all");
        let formula = fitted(&data, &Options::new("auto"));
        assert!(formula.terms.len() <= 2, "{region}: {formula}");
        assert!(error(&data, &formula) < 0.2 * papers_error(region), "{region}: {formula}");
    }
}

/// With one linear node, w₁ = w₂ = √(a/2), so equation 23 is a function of a alone.
#[test]
fn penalties_reach_the_minimum_of_equation_23() {
    let data = data(REGIONS[0], "all");
    for (l1, l2) in [(0.0, 0.02), (0.004, 0.0), (0.002, 0.01)] {
        let loss = |a: &f64| {
            let mut network = published::network();
            network.set("a7", *a).unwrap();
            error(&data, &network) + 2.0 * l1 * (0.5 * a).sqrt() + 0.5 * l2 * a
        };
        let grid = (800..1200).map(|k| f64::from(k) / 500.0);
        let best = grid.map(|a| (loss(&a), a)).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1;
        for optimiser in [Optimiser::Fastest, Optimiser::Adam] {
            let mut options = penalised(l1, l2);
            (options.loss.optimiser, options.loss.epochs) = (optimiser, 1500);
            let others = (1..=12).filter(|&node| node != 7);
            options.details.parameters =
                others.map(|k| (format!("a{k}"), Constraint::Fixed(0.0))).collect();
            let found = fitted(&data, &options).parameters[0].value;
            assert!((found - best).abs() < 4e-3, "{l1} {l2} {optimiser:?}: {found} against {best}");
        }
    }
}

#[test]
fn default_training_is_at_least_as_good_as_adam() {
    let data = data(REGIONS[2], "all");
    for (l1, l2) in [(0.0, 0.0), (0.0, 0.003), (0.001, 0.0)] {
        let loss = |formula: &Formula| {
            let weights = formula.terms.iter().flat_map(|node| cann::weights(formula, node));
            error(&data, formula) + weights.map(|w| l1 * w + 0.5 * l2 * w * w).sum::<f64>()
        };
        let mut options = penalised(l1, l2);
        let fast = loss(&fitted(&data, &options));
        (options.loss.optimiser, options.loss.epochs) = (Optimiser::Adam, 1000);
        let adam = loss(&fitted(&data, &options));
        assert!(fast <= 1.001 * adam && adam < 1.5 * fast, "{l1} {l2}: {fast} against {adam}");
    }
}

#[test]
fn weights_are_reported_beside_the_parameters() {
    let data = data(REGIONS[0], "all");
    let fit = identify(&data, &Options::new("cann"), &|_| ()).unwrap();
    let all = [fit.parameters(), fit.conversions()].concat();
    let value = |name: String| all.iter().find(|entry| entry.0 == name).map(|entry| entry.1.value);
    let nodes: Vec<u8> = (1..=12).filter(|k| value(format!("a{k}")).is_some()).collect();
    assert!(!nodes.is_empty());
    for k in nodes {
        let [a, first, second] =
            ["a", "w1_", "w2_"].map(|stem| value(format!("{stem}{k}")).unwrap());
        assert!((2.0 * first * second / a - 1.0).abs() < 1e-12);
        assert!(value(format!("b{k}")).is_none_or(|b| b == first));
    }
}
