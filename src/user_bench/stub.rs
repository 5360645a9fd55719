//! The function that the bench calls in the place of the top. It has the same type, and stands at
//! the end of the top's own file, where all that its parameters name is known.

use std::fmt::Write;

use super::slots::{Owner, Slot};
use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::native::signature::{c_spelling, qualified_name, result_slot};
use crate::transform::ir::channels::Calling;

pub const NAME: &str = "gatelens_stub";

pub fn in_cpp(design: &Design, slots: &[Slot]) -> String {
    let top = format!("&::{}", qualified_name(design));
    let parameters = (0..parameter_count(design)).map(|index| {
        format!("decltype(gatelens_parameter_of<{index}>({top}))::type gatelens_{index}")
    });
    let parameters = Vec::from_iter(parameters).join(", ");
    let table = table(design, slots, "gatelens_result.gatelens_bytes", |index| {
        format!("gatelens_place(gatelens_{index})")
    });
    let call =
        format!("gatelens_call(gatelens_slots, {}, gatelens_result.gatelens_bytes);", slots.len());
    // A bench may write to a design that runs freely after it has called it, and wait for the answer.
    let goes_on = match design.program.dataflow.calling {
        Calling::Endless => format!(
            "  static auto gatelens_fiber = __hls::__all().__add([=]() mutable {{\n    \
             for (;; __hls::__all().__pause()) {call}\n  }});\n"
        ),
        _ => String::new(),
    };
    format!(
        "{}{}typedef decltype(gatelens_result_of({top})) gatelens_returned;\n\
         extern \"C\" gatelens_returned {NAME}({parameters}) {{\n  \
         gatelens_room<gatelens_returned> gatelens_result;\n{table}  {call}\n{goes_on}  \
         return gatelens_result.gatelens_get();\n}}\n",
        include_str!("client.h"),
        include_str!("stub.hpp"),
    )
}

pub fn in_c(design: &Design, slots: &[Slot]) -> Result<String, Diagnostic> {
    let spellings: Result<Vec<_>, _> =
        (0..parameter_count(design)).map(|it| c_spelling(design, it)).collect();
    let spellings = spellings?;
    let (mut parameters, mut examples) = (Vec::new(), Vec::new());
    for (index, spelling) in spellings.iter().enumerate() {
        let spelling = spelling.as_deref().unwrap_or("void *");
        parameters.push(format!("{spelling} gatelens_{index}"));
        examples.push(format!("*({spelling} *)0"));
    }
    let place = |index: usize| {
        format!("{}gatelens_{index}", if spellings[index].is_some() { "&" } else { "" })
    };
    let table = table(design, slots, "gatelens_result", place);
    let has_result = design.program.returns.is_some() || result_slot(design).is_some();
    let (size, ending) = match has_result {
        true => ("sizeof(gatelens_returned)", "return *(gatelens_returned *)gatelens_result;"),
        false => ("0", ""),
    };
    Ok(format!(
        "{}typedef __typeof__(({})({})) gatelens_returned;\n\
         gatelens_returned {NAME}({}) {{\n  _Alignas(128) char gatelens_result[512 + {size}] = {{0}};\n\
         {table}  gatelens_call(gatelens_slots, {}, gatelens_result);\n  {ending}\n}}\n",
        include_str!("client.h"),
        design.translation.top_name,
        examples.join(", "),
        parameters.join(", "),
        slots.len(),
    ))
}

fn parameter_count(design: &Design) -> usize {
    result_slot(design).unwrap_or(design.program.arguments.len())
}

/// Statements that define `gatelens_slots`. `place` gives the address of a parameter's data.
fn table(design: &Design, slots: &[Slot], result: &str, place: impl Fn(usize) -> String) -> String {
    let (mut declarations, mut entries) = (String::new(), String::new());
    for (number, slot) in slots.iter().enumerate() {
        let entry = match slot.owner {
            Owner::Argument(index) if Some(index) == result_slot(design) => format!("{{{result}}}"),
            Owner::Argument(index) => format!("{{(void *){}}}", place(index)),
            Owner::Stream { argument, element } => {
                format!("gatelens_stream_at({}, {element})", place(argument))
            }
            Owner::Global { ref symbol } => {
                writeln!(
                    declarations,
                    "  extern char gatelens_global{number}[] __asm__(\"{symbol}\");"
                )
                .ok();
                format!("{{gatelens_global{number}}}")
            }
            Owner::Stub { bytes, ref image } => {
                let image: String = image.iter().map(|byte| format!("{byte},")).collect();
                let name = format!("gatelens_global{number}");
                writeln!(
                    declarations,
                    "  static unsigned char {name}[{bytes} + 1] = {{{image}0}};"
                )
                .ok();
                format!("{{{name}}}")
            }
        };
        entries += &format!("{entry}, ");
    }
    format!("{declarations}  struct gatelens_slot gatelens_slots[] = {{{entries}{{0}}}};\n")
}
