//! Arguments that a bench lets overlap. The design takes each as a bare address in the host's
//! memory, so the distances between them must be the same in the simulated DDR.

use super::wire::Part;
use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::sim::inputs::SharedBlock;

/// The windows of some arguments, joined where they touch.
pub fn blocks(mut windows: Vec<(usize, Part)>) -> Vec<SharedBlock> {
    windows.sort_by_key(|(_, part)| part.address);
    let mut blocks: Vec<(u64, SharedBlock)> = Vec::new();
    for (argument, Part { address, bytes }) in windows {
        if blocks.last().is_none_or(|(start, block)| address - start > block.bytes.len() as u64) {
            blocks.push((
                address,
                SharedBlock { skew: address as usize % 128, ..SharedBlock::default() },
            ));
        }
        let Some((start, block)) = blocks.last_mut() else { continue };
        let offset = (address - *start) as usize;
        block.bytes.extend(bytes.iter().skip(block.bytes.len() - offset));
        block.pointers.push((argument, offset));
    }
    blocks.into_iter().map(|(_, block)| block).collect()
}

/// Says that the design has been built for this, and what that costs.
pub fn warning(design: &Design) -> Option<Diagnostic> {
    let names = Vec::from_iter(design.options.overlapping.iter().map(|name| format!("`{name}`")));
    let is_overlapping = |name: &String| design.options.overlapping.contains(name);
    let first = design.program.arguments.iter().find(|argument| is_overlapping(&argument.name))?;
    let mut message = format!(
        "the test bench passes overlapping arrays for {}, so the design is built for that: they are in DDR, \
         and a read waits for each earlier write",
        names.join(" and ")
    );
    if let Some((report, ii)) =
        design.loops.iter().filter_map(|it| Some((it, it.ii?))).max_by_key(|it| it.1)
    {
        let line = design.program.loops[report.source].location.map_or(0, |at| at.line);
        message += &format!("; the loop at line {line} has an II of {ii}");
    }
    Some(
        Diagnostic::warning(first.location, message)
            .help("pass arrays that lie apart to get the faster circuit"),
    )
}

#[cfg(test)]
mod tests {
    use super::{Part, blocks};

    #[test]
    fn windows_that_touch_become_one_block() {
        let windows = [(0, 1002, "cdef"), (1, 1000, "abcd"), (2, 5000, "x")];
        let found = blocks(
            windows
                .map(|(slot, address, text)| (slot, Part { address, bytes: text.as_bytes() }))
                .into(),
        );
        assert_eq!(
            (&found[0].bytes[..], &found[0].pointers[..]),
            (&b"abcdef"[..], &[(1, 0), (0, 2)][..])
        );
        assert_eq!(found[1].pointers, [(2, 0)]);
    }

    #[test]
    fn windows_that_touch_are_joined_even_at_the_last_address() {
        let window = |address, bytes| Part { address, bytes };
        let joined = blocks(vec![(0, window(u64::MAX, b"cd")), (1, window(u64::MAX - 2, b"abc"))]);
        assert_eq!((joined.len(), &joined[0].bytes[..]), (1, &b"abcd"[..]));
        assert_eq!(joined[0].pointers, [(1, 0), (0, 2)]);
    }
}
