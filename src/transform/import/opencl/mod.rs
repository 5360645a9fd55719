//! The OpenCL built-ins that are a few operators on each lane, written once for all types and
//! widths. Those that are programs, such as `sin` and `normalize`, are in OpenCL C under
//! `frontend/runtime/opencl`.
//!
//! Section numbers are those of the OpenCL 1.2 specification.

mod arithmetic;
mod group;
mod launch;
mod transfer;

pub use group::{GLOBAL_SIZE_LIMIT, GROUP_LIMIT, sizes, usual_group};

use super::body::{Body, Lanes};
use super::{Result, refusals};
use crate::float::Rounding;
use crate::llvm::{self, Call, Meta, Module, Signature};

impl Body<'_, '_> {
    /// None if the symbol is not one of these built-ins.
    pub fn built_in(&mut self, symbol: &str, call: &Call) -> Result<Option<Lanes>> {
        let signature =
            Signature::parse(symbol).filter(|signature| signature.params.len() == call.args.len());
        let Some(signature) = signature.filter(|_| self.module.triple.starts_with("spir")) else {
            return Ok(None);
        };
        if let Some(lanes) = self.group_built_in(&signature, call)? {
            return Ok(Some(lanes));
        }
        if let Some(lanes) = self.transfer_built_in(&signature, call)? {
            return Ok(Some(lanes));
        }
        self.arithmetic_built_in(&signature, call)
    }
}

pub fn refuse_images(module: &Module, kernel: &llvm::Function) -> Result<()> {
    let mut types =
        module.tuple(kernel.attachment("kernel_arg_base_type")).filter_map(Meta::as_text);
    let is_image =
        |name: &str| name == "sampler_t" || (name.starts_with("image") && name.ends_with("_t"));
    if types.any(is_image) { Err(refusals::images()) } else { Ok(()) }
}

/// Splits `convert_int4_sat_rtp` into `convert_int4_sat` and its rounding mode.
fn split_rounding(name: &str) -> (&str, Option<Rounding>) {
    let modes = [
        ("_rte", Rounding::NearestEven),
        ("_rtz", Rounding::TowardZero),
        ("_rtp", Rounding::Up),
        ("_rtn", Rounding::Down),
    ];
    modes
        .into_iter()
        .find_map(|(suffix, mode)| Some((name.strip_suffix(suffix)?, Some(mode))))
        .unwrap_or((name, None))
}

/// `vload` of `vload16`.
fn without_lanes(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}
