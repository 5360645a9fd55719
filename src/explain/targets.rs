//! Where a design stands against its `[targets]`.

use super::dataflow;
use crate::design::Design;
use crate::options::Measure;
use crate::sim::trace::Run;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    pub measure: Measure,
    pub most: u64,
    /// None of a time, if no call was simulated or the call did not end.
    pub got: Option<u64>,
    /// None of a time, if no call was simulated. One that does not end misses its target.
    pub is_met: Option<bool>,
}

/// One for each target, times first.
pub fn standings(design: &Design, run: Option<&Run>) -> Vec<Standing> {
    let standing = |(&measure, &most): (&Measure, &u64)| {
        let got = measured(design, run, measure);
        let is_met = match got {
            Some(got) => Some(got <= most),
            None if run.is_some() => Some(false),
            None => None,
        };
        Standing { measure, most, got, is_met }
    };
    design.options.targets.iter().map(standing).collect()
}

pub fn measured(design: &Design, run: Option<&Run>, measure: Measure) -> Option<u64> {
    let area = design.area.total;
    match measure {
        Measure::Cycles => run.filter(|run| run.has_returned()).map(|run| run.cycles),
        Measure::Interval => dataflow::interval(design, run.filter(|run| run.has_returned())?),
        Measure::Lut => Some(area.lut.into()),
        Measure::Ff => Some(area.ff.into()),
        Measure::Dsp => Some(area.dsp.into()),
        Measure::Bram18 => Some(area.bram18.into()),
        Measure::Uram => Some(area.uram.into()),
    }
}
