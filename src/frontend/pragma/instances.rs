//! A pragma in a template, whose numbers and whose `if` may differ from instance to instance.
//!
//! Each instance has variables and operations of its own, so pragmas on those are followed in each
//! by itself. But all share the source's loops, and so what is asked of those.

use super::plan::{Plan, Site};
use super::reading::Reading;
use super::words::{Maker, Words};
use crate::directive::Directive;
use crate::frontend::evidence::{Settled, Unreadable};
use crate::frontend::outline::Outline;
use crate::frontend::sources::Sources;
use crate::frontend::translation::Pragma;

impl Plan {
    pub(super) fn take_written(
        &mut self,
        outline: &Outline,
        sources: &Sources,
        pragma: Pragma,
        words: &Words,
    ) {
        let pragma = self.pragmas.push(pragma);
        let result = match self.site(outline, sources, pragma) {
            Ok(site) if words.maker != Maker::Other => self.follow_in_instances(&site, words),
            _ => self.follow_one(outline, sources, pragma, words.read()),
        };
        if let Err(why) = result {
            self.settle(pragma, why);
        }
    }

    fn follow_in_instances(&mut self, site: &Site, words: &Words) -> Result<(), Settled> {
        let read_in =
            |&at: &usize| words.in_instance(&site.outline.routines[at].function.name).read();
        let readings: Vec<_> = site.routines.iter().map(read_in).collect();
        let mut asking = site.routines.iter().zip(&readings).collect::<Vec<_>>();
        asking.retain(|(_, reading)| **reading != Err(Unreadable::ConditionIsFalse));

        let is_own = |reading: &Reading| is_followed_in_each(site, &reading.directive);
        if !asking.is_empty() && asking.iter().all(|(_, it)| it.as_ref().is_ok_and(is_own)) {
            for (&routine, reading) in asking {
                self.follow_at(&Site { routines: vec![routine], ..*site }, reading.clone())?;
            }
            return Ok(());
        }
        if readings.iter().all(|reading| *reading == readings[0]) {
            return self.follow_at(site, readings[0].clone());
        }
        if asking.len() < readings.len() {
            return Err(Settled::ConditionDiffers);
        }
        self.follow_at(site, words.read())?;
        Err(Settled::NumbersDiffer)
    }
}

fn is_followed_in_each(site: &Site, directive: &Directive) -> bool {
    match directive {
        Directive::Constraint(_) => true,
        // A variable is known by its function's name, which the methods of a class template share.
        Directive::Partition { .. }
        | Directive::Reshape { .. }
        | Directive::Pack { .. }
        | Directive::Storage { .. }
        | Directive::Stream { .. } => {
            let name = |at: usize| site.outline.routines[at].name;
            site.routines[1..].iter().all(|&other| name(other) != name(site.routines[0]))
        }
        _ => false,
    }
}
