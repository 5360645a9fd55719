//! What a build keeps of its early stages, so that a trial can restart from the last one that its
//! change leaves alone.
//!
//! A stage is skipped if its input is the very value that the earlier build gave it, and its own
//! options are equal. Clang is most of a build, and few trials need it:
//!
//! | A trial of | Starts at |
//! |---|---|
//! | Another clock | Scheduling; with `--fast-math`, perhaps at our passes |
//! | `--place`, or another part | Placement |
//! | A pragma that LLVM does not see, such as `array_partition` | The import |
//! | A width, a macro, or a pragma that unrolls or inlines | Clang |
//!
//! The files are not read again, so whoever knows of a save must drop what was kept.

use std::sync::Arc;

use super::stage_options;
use super::stages::{self, Placed};
use crate::design::Design;
use crate::device::Device;
use crate::diagnostic::Diagnostic;
use crate::directive::PragmaId;
use crate::frontend::{self, Failure, Session, Translation};
use crate::memory;
use crate::options::Options;
use crate::transform::analysis::fact::Facts;
use crate::transform::import::{self, Imported, import};
use crate::transform::ir::{Function, FunctionId};
use crate::transform::{self, Transformed, transform};

/// It is cheap to clone.
#[derive(Clone)]
pub struct Kept {
    pub(super) translation: Made<frontend::Options, Translation>,
    pub(super) imported: Made<import::Options, Imported>,
    pub(super) transformed: Made<transform::Options, Transformed>,
    /// None until placement has succeeded.
    pub(super) placed: Option<Made<PlacementOptions, Placed>>,
}

/// The result of a stage, and the options that it was made with.
pub(super) struct Made<StageOptions, Value> {
    options: StageOptions,
    pub value: Arc<Value>,
}

#[derive(Clone, PartialEq)]
pub(super) struct PlacementOptions {
    memory: memory::Options,
    /// A part file counts as one of the files.
    device: String,
}

pub(super) fn translate(
    earlier: Option<&Kept>,
    options: &Options,
    session: &mut Session,
) -> Result<Arc<Translation>, Failure> {
    let options = stage_options::frontend(options);
    if let Some(earlier) = earlier.map(|earlier| &earlier.translation) {
        if earlier.options == options {
            return Ok(earlier.value.clone());
        }
        if earlier.options.reads_as(&options)
            && let Some(translation) = frontend::retranslate(&earlier.value, &options)
        {
            return Ok(Arc::new(translation));
        }
    }
    frontend::translate(&options, session).map(Arc::new)
}

impl Kept {
    /// Runs the stages between the front end and placement.
    pub(super) fn new(
        earlier: Option<&Self>,
        translation: Arc<Translation>,
        options: &Options,
        device: &Device,
    ) -> Result<Self, Diagnostic> {
        // Once a stage has run, nothing that came after it in the earlier build holds.
        let earlier = earlier.filter(|kept| Arc::ptr_eq(&kept.translation.value, &translation));
        let imported = Made::unless_kept(
            earlier.map(|kept| &kept.imported),
            stage_options::import(options),
            |options| import(&translation, options),
        )?;

        let earlier = earlier.filter(|kept| kept.imported.is(&imported));
        let transformed = Made::unless_kept(
            earlier.map(|kept| &kept.transformed),
            stage_options::transform(options, device),
            |options| transform(&imported.value.program, options),
        )?;

        let earlier = earlier.filter(|kept| kept.transformed.is(&transformed));
        let placed = earlier.and_then(|kept| kept.placed.clone());
        let translation = Made { options: stage_options::frontend(options), value: translation };
        Ok(Self { translation, imported, transformed, placed })
    }

    pub fn is_of(&self, design: &Design) -> bool {
        Arc::ptr_eq(&self.translation.value, &design.translation)
    }

    /// The pragmas of the moves that were judged, and that were made nowhere.
    pub fn refused_moves(&self) -> Vec<PragmaId> {
        let moves = self.transformed.value.program.constraints.moves.iter();
        let is_refused =
            |outcomes: &[_]| !outcomes.is_empty() && outcomes.iter().all(Result::is_err);
        moves.filter(|asked| is_refused(&asked.outcomes)).map(|asked| asked.pragma).collect()
    }

    pub fn translation(&self) -> &Translation {
        &self.translation.value
    }

    /// A function as placement left it, with what is known of its values.
    pub fn before_flattening(&self, id: FunctionId) -> Option<(&Function, &Facts)> {
        let placed = &self.placed.as_ref()?.value;
        Some((placed.program.functions.get(id)?, placed.facts.get(id)?))
    }

    pub(super) fn place(
        &mut self,
        options: &Options,
        device: &Device,
    ) -> Result<Arc<Placed>, Diagnostic> {
        let options = PlacementOptions {
            memory: stage_options::memory(options),
            device: options.device.clone(),
        };
        let placed = Made::unless_kept(self.placed.as_ref(), options, |options| {
            stages::place(&self.transformed.value, device, &options.memory)
        })?;
        Ok(self.placed.insert(placed).value.clone())
    }
}

impl<StageOptions: PartialEq, Value> Made<StageOptions, Value> {
    /// `earlier` must have been made from the input that `stage` would use.
    fn unless_kept(
        earlier: Option<&Self>,
        options: StageOptions,
        stage: impl FnOnce(&StageOptions) -> Result<Value, Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let value = match earlier {
            Some(earlier) if earlier.options == options => earlier.value.clone(),
            _ => Arc::new(stage(&options)?),
        };
        Ok(Self { options, value })
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.value, &other.value)
    }
}

// A derived `Clone` would ask that the value be one too.
impl<StageOptions: Clone, Value> Clone for Made<StageOptions, Value> {
    fn clone(&self) -> Self {
        Self { options: self.options.clone(), value: self.value.clone() }
    }
}
