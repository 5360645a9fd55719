//! One pragma or flag that a person could add, and the place where it would stand.

use crate::design::Design;
use crate::directive::{Anchor, Constraint, Directive, Edit, Flag, LoopWish, Move};
use crate::directive::{Request, TriedPragma};
use crate::frontend::loops::SourceLoop;
use crate::frontend::{Language, PragmaOrigin};
use crate::options::Options;
use crate::origin::Location;
use crate::transform::ir::declarations::{Buffer, BufferId, BufferKind, Derivation};

#[derive(Clone, Debug)]
pub struct Change {
    /// Such as ``Put `stage` in BRAM``.
    pub title: String,
    pub edit: Edit,
    /// Where a pragma goes.
    pub spot: Option<Spot>,
    /// The name of the spot's file, unless that is the first.
    pub other_file: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub enum Spot {
    After(Location),
    InLoop(Location),
    BeforeLoop(Location),
    /// The location is that of the function, or of one of its parameters.
    InFunction(Location),
    InTop(Location),
}

impl Change {
    /// None where no pragma can stand: our own headers are not the user's to edit, and IR is built
    /// without its source being read.
    pub fn pragma(
        design: &Design,
        title: String,
        spot: Spot,
        directive: Directive,
    ) -> Option<Self> {
        let sources = &design.translation.sources;
        let Location { file, line, column } = spot.location();
        if design.translation.language == Language::Llvm || !sources[file].is_user {
            return None;
        }
        let anchor = match spot {
            Spot::After(_) => Anchor::After,
            Spot::InLoop(_) => Anchor::InLoop { column },
            Spot::BeforeLoop(_) => Anchor::BeforeLoop { column },
            Spot::InFunction(_) | Spot::InTop(_) => Anchor::InFunction,
        };
        let tried = TriedPragma { file: sources[file].path.clone(), line, anchor, directive };
        let (first, _) = sources.user_files().next()?;
        let other_file = (file != first).then(|| sources[file].name.clone());
        Some(Self { title, edit: Edit::Pragma(tried), spot: Some(spot), other_file })
    }

    pub fn flag(title: String, flag: Flag) -> Self {
        Self { title, edit: Edit::Flag(flag), spot: None, other_file: None }
    }

    pub fn tried(&self) -> Option<&TriedPragma> {
        match &self.edit {
            Edit::Pragma(tried) => Some(tried),
            Edit::Flag(_) => None,
        }
    }

    /// A pragma takes the place of one that is being tried for the same matter.
    pub fn apply(&self, options: &Options) -> Options {
        let mut options = options.clone();
        if let Some(new) = self.tried() {
            options.tried_pragmas.retain(|old| !is_same_matter(old, new));
        }
        options.with(self.edit.clone())
    }
}

/// One sentence, without its full stop.
pub fn title_of(changes: &[Change]) -> String {
    let mut text = String::new();
    for (index, Change { title, .. }) in changes.iter().enumerate() {
        if index == 0 {
            text += title;
            continue;
        }
        text += if index + 1 == changes.len() { ", and " } else { ", " };
        let mut letters = title.chars();
        text.extend(letters.next().map(|first| first.to_ascii_lowercase()));
        text.extend(letters);
    }
    text
}

fn is_same_matter(old: &TriedPragma, new: &TriedPragma) -> bool {
    use Constraint::{Move as Moving, Units};
    use Directive::{NextLoop, Partition, Pipeline, Unroll};
    if (&old.file, old.line, old.anchor) != (&new.file, new.line, new.anchor) {
        return false;
    }
    match (&old.directive, &new.directive) {
        (
            Partition { variable, dimension, .. },
            Partition { variable: name, dimension: own, .. },
        ) => variable == name && (dimension == own || *own == Some(0)),
        (Pipeline(_), Pipeline(_)) | (Unroll(_), Unroll(_)) => true,
        (NextLoop(old), NextLoop(new)) => {
            matches!(
                (&old[..], &new[..]),
                ([LoopWish::Vectorise { .. }], [LoopWish::Vectorise { .. }])
            )
        }
        (Directive::Constraint(old), Directive::Constraint(new)) => match (old, new) {
            (Moving(Move::Reorder(_)), Moving(Move::Reorder(_))) => true,
            (Moving(Move::Forward { .. }), Moving(Move::Forward { .. })) => true,
            (Units { operation, .. }, Units { operation: own, .. }) => operation == own,
            _ => old == new,
        },
        (old, new) => old == new,
    }
}

impl Spot {
    pub fn location(self) -> Location {
        let (Self::After(at)
        | Self::InLoop(at)
        | Self::BeforeLoop(at)
        | Self::InFunction(at)
        | Self::InTop(at)) = self;
        at
    }

    /// Of two pragmas the later counts, so a new one follows one that is written.
    pub fn after_written<T>(design: &Design, request: &Request<T>) -> Option<Self> {
        let is_tried = design.translation.pragmas[request.pragma].origin == PragmaOrigin::Tried;
        (!is_tried).then_some(Self::After(request.location))
    }

    pub fn for_pipeline(design: &Design, source: &SourceLoop) -> Option<Self> {
        // Another maker's hint stands before the loop.
        let inside = source.pipeline.as_ref().filter(|it| Some(it.location) > source.location);
        let after = inside.and_then(|request| Self::after_written(design, request));
        after.or(source.location.map(Self::InLoop))
    }

    /// Where a pragma can name the buffer, unless it is a global.
    pub fn near(buffer: &Buffer) -> Option<Self> {
        let spot = if buffer.kind == BufferKind::Argument { Self::InTop } else { Self::After };
        buffer.location.filter(|_| buffer.function.is_some() && buffer.is_in_source()).map(spot)
    }

    /// A global is named in a loop that uses it.
    pub fn for_partition(design: &Design, id: BufferId, user: &SourceLoop) -> Option<Self> {
        let named = as_declared(design, id);
        if !named.is_in_source() {
            return None;
        }
        let mut requests = design.program.buffers[id].partitions.iter().rev();
        let last = requests.find_map(|request| Self::after_written(design, request));
        last.or(Self::near(named)).or(user.location.map(Self::InLoop))
    }
}

/// The buffer that a pragma names to speak of this one: for a copy, its original.
pub fn as_declared(design: &Design, id: BufferId) -> &Buffer {
    match design.program.buffers[id].derivation {
        Derivation::Copy { of } => &design.program.buffers[of],
        _ => &design.program.buffers[id],
    }
}
