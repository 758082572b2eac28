//! `report.html`: what a reader needs to judge a fit or a prediction.

mod curves;
mod discovery;
mod forces;
mod maps;
mod modes;
mod search;
mod states;
mod tables;
mod terms;
#[cfg(test)]
mod tests;
mod typeset;
mod verdict;

use super::plot::Page;
use super::vtu::{self, Series, Snapshot};
use crate::Result;
use crate::files::Output;
use crate::fit::{Fit, LossName};
use crate::study::{Assessment, Case, LawFile, Validation};
use maps::Maps;
use rayon::prelude::*;
use std::path::Path;

/// Standard errors in half of a 95% interval.
const HALF_WIDTH: f64 = 1.96;

/// What a report judges.
#[derive(Debug, Clone, Copy)]
pub enum Subject<'a> {
    /// A law that was fitted to the case.
    Fit(&'a Assessment),
    /// A stored law that predicts the case.
    Prediction(&'a LawFile, &'a Validation),
}

impl Subject<'_> {
    /// Whether the fields are in equilibrium under the law. The equilibrium-gap losses take them as
    /// measured, which leaves no residual to show.
    fn is_balanced(self) -> bool {
        let Self::Fit(assessment) = self else { return true };
        assessment.options.loss.name == LossName::Likelihood || assessment.experiments.is_empty()
    }
}

/// A report to be written.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    /// The fit or validation that is reported.
    pub subject: Subject<'a>,
    /// The case that the law was held against.
    pub case: &'a Case,
    /// The law with the fields that it gives for the case.
    pub fit: &'a Fit,
    /// Whether the fields are written for ParaView too.
    pub with_fields: bool,
}

impl Report<'_> {
    /// The patterns of the names that a report may have in `folder`.
    pub fn names(folder: &Path, with_fields: bool) -> impl Iterator<Item = String> {
        let names = vtu::names().filter(move |_| with_fields).chain(["report.html".into()]);
        names.map(|name| folder.join(name).to_string_lossy().replace('\\', "/"))
    }

    /// Stages `report.html` and `fields/` in `folder` within `output`.
    pub fn stage(&self, output: &mut Output, folder: &Path) -> Result<()> {
        let experiments = 0..self.fit.fields.len();
        let maps = experiments.map(|index| self.visit_frames(index, output, folder));
        let page = self.page(maps.collect::<Result<_>>()?);
        output.stage_bulk(folder.join("report.html"), page.html())
    }

    /// Works out each frame of an experiment once, for its field files and its maps.
    fn visit_frames(&self, index: usize, output: &Output, folder: &Path) -> Result<Maps<'_>> {
        let field = &self.fit.fields[index];
        let series = self.with_fields.then(|| Series::start(output, folder, index + 1, field));
        let (series, mut maps) = (series.transpose()?, Maps::new(field, self.fit.fields.len()));
        let visit = |frame: usize| {
            let snapshot = Snapshot::new(field, &self.fit.law, frame, maps.shows(frame));
            series.as_ref().map(|series| series.stage(&snapshot)).transpose()?;
            Ok(maps.shows(frame).then(|| maps.step(snapshot)))
        };
        let frames = (0..field.fields.len()).into_par_iter();
        let needed = frames.filter(|&frame| self.with_fields || maps.shows(frame));
        let steps: Vec<_> = needed.map(visit).collect::<Result<_>>()?;
        maps.steps = steps.into_iter().flatten().collect();
        Ok(maps)
    }

    fn page(&self, maps: Vec<Maps>) -> Page {
        let (fit, case) = (self.fit, self.case);
        let mut page = match self.subject {
            Subject::Fit(assessment) => verdict::of_fit(&fit.law, assessment),
            Subject::Prediction(stored, validation) => verdict::of_prediction(stored, validation),
        };
        for (field, maps) in fit.fields.iter().zip(maps) {
            page.section(&format!("Forces and fields: {}", field.specimen.experiment.name));
            forces::add(&mut page, field);
            maps.add(&mut page, self.subject.is_balanced());
        }
        curves::add(&mut page, fit, &case.data.curves);
        match self.subject {
            Subject::Fit(assessment) => {
                states::add(&mut page, &fit.law, &[("Fitted data", &fit.visited)]);
                let with_terms = !fit.fields.is_empty() || !curves::are_split(&case.data.curves);
                modes::add(&mut page, fit, &assessment.ranges, with_terms);
                fit.discovery.iter().for_each(|found| discovery::add(&mut page, found));
                search::add_correlations(&mut page, fit);
                search::add_convergence(&mut page, assessment);
            }
            Subject::Prediction(stored, _) => {
                let clouds = [("Fitted data", &*stored.visited), ("This test", &*fit.visited)];
                states::add(&mut page, &fit.law, &clouds);
            }
        }
        tables::add_sources(&mut page, case, self.subject);
        page
    }
}
