//! Every form of the equilibrium-gap loss.

use crate::loss::gap::*;

/// Every loss, in each of its forms.
pub fn variants() -> Vec<LossOptions> {
    let (new, full) = (LossOptions::new, CovarianceShape::Full);
    let corrected = |form| LossOptions { form, ..new(LossName::Corrected) };
    vec![
        LossOptions { reaction_weight: 3.0, ..new(LossName::Plain) },
        LossOptions { alpha: 1.0, ..new(LossName::Filtered) },
        new(LossName::Covariance),
        LossOptions { covariance: full, ..new(LossName::Covariance) },
        new(LossName::Corrected),
        corrected(CorrectedForm::Plain),
        LossOptions { alpha: 1.0, ..corrected(CorrectedForm::Filtered) },
        corrected(CorrectedForm::Covariance),
        LossOptions { covariance: full, ..corrected(CorrectedForm::Covariance) },
    ]
}
