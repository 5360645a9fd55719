//! The kernels of an OpenCL program as a host sees them: their names, parameters and attributes.
//! clang records all of it as metadata.

use crate::llvm::{Function, Meta, Module, Param};

/// SPIR's number for `__local`.
const LOCAL_SPACE: u32 = 3;

#[derive(Clone, Debug)]
pub struct KernelSignature {
    pub name: String,
    pub parameters: Vec<KernelParameter>,
    pub required_group: Option<[u32; 3]>,
    /// Such as `reqd_work_group_size(8,8,1)`.
    pub attributes: Vec<String>,
    /// Of its own `__local` variables.
    pub local_bytes: u64,
}

#[derive(Clone, Debug)]
pub struct KernelParameter {
    pub name: String,
    pub kind: ParameterKind,
    /// Without qualifiers or spaces, such as `uint*`.
    pub type_name: String,
    /// Of `const`, `restrict` and `volatile`.
    pub qualifiers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Value { bytes: u64 },
    Global,
    Constant,
    Local,
    Image,
    Sampler,
}

impl KernelSignature {
    pub fn takes(&self, kind: ParameterKind) -> bool {
        self.parameters.iter().any(|parameter| parameter.kind == kind)
    }
}

/// In the order of the source.
pub fn signatures(module: &Module) -> Vec<KernelSignature> {
    let kernels = module.functions.iter().filter(|it| it.is_kernel && it.is_defined());
    kernels.map(|kernel| signature(module, kernel)).collect()
}

fn signature(module: &Module, kernel: &Function) -> KernelSignature {
    let parameters = kernel.params.iter().enumerate();
    let sizes = |name| -> Option<[u32; 3]> {
        let numbers = module.tuple(kernel.attachment(name)).filter_map(Meta::as_number);
        Vec::from_iter(numbers).try_into().ok()
    };
    let mut attributes = Vec::new();
    for name in ["reqd_work_group_size", "work_group_size_hint"] {
        attributes.extend(sizes(name).map(|[x, y, z]| format!("{name}({x},{y},{z})")));
    }
    attributes.extend(hinted_type(module, kernel).map(|name| format!("vec_type_hint({name})")));

    let globals = module.reach(&kernel.name).into_iter().filter_map(|name| module.global(name));
    let locals = globals.filter(|global| global.address_space == LOCAL_SPACE);
    KernelSignature {
        name: kernel.name.to_string(),
        parameters: parameters.map(|(index, it)| parameter(module, kernel, index, it)).collect(),
        required_group: sizes("reqd_work_group_size"),
        attributes,
        local_bytes: locals.map(|it| module.layout.bytes(&it.ty)).fold(0, u64::saturating_add),
    }
}

fn parameter(module: &Module, kernel: &Function, index: usize, param: &Param) -> KernelParameter {
    let recorded = |list| module.tuple(kernel.attachment(list)).nth(index);
    let text = |list| recorded(list).and_then(Meta::as_text).unwrap_or_default();
    let base_type = text("kernel_arg_base_type");
    let kind = match recorded("kernel_arg_addr_space").and_then(Meta::as_number) {
        _ if base_type == "sampler_t" => ParameterKind::Sampler,
        _ if base_type.starts_with("image") && base_type.ends_with("_t") => ParameterKind::Image,
        Some(1) => ParameterKind::Global,
        Some(2) => ParameterKind::Constant,
        Some(LOCAL_SPACE) => ParameterKind::Local,
        _ => {
            let ty = param.by_value.as_ref().unwrap_or(&param.ty);
            ParameterKind::Value { bytes: module.layout.bytes(ty) }
        }
    };
    KernelParameter {
        name: text("kernel_arg_name").into(),
        kind,
        type_name: text("kernel_arg_type").into(),
        qualifiers: text("kernel_arg_type_qual").split_whitespace().map(str::to_owned).collect(),
    }
}

/// clang writes `uint4` as `!{<4 x i32> undef, i32 0}`, where the last number says if it is signed.
fn hinted_type(module: &Module, kernel: &Function) -> Option<String> {
    let node = &module.text[module.node_range(kernel.attachment("vec_type_hint")?)?];
    let words = node.split(|letter: char| !letter.is_alphanumeric()).filter(|it| !it.is_empty());
    let words = Vec::from_iter(words);
    let (lanes, element) = match words[..] {
        [lanes, "x", element, ..] => (lanes, element),
        [element, ..] => ("", element),
        [] => return None,
    };
    let integer = match element {
        "i8" => "char",
        "i16" => "short",
        "i32" => "int",
        "i64" => "long",
        _ => return Some(format!("{element}{lanes}")),
    };
    let sign = if words.last() == Some(&"0") { "u" } else { "" };
    Some(format!("{sign}{integer}{lanes}"))
}
