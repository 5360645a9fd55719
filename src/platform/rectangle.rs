//! The shape of a transfer: slices of rows of bytes. A plain transfer is one row.

use std::ops::Range;

use super::status::{Result, Status, require};

/// The bytes of a row, the rows of a slice, and the slices.
pub type Region = [u64; 3];

/// Where a region lies in some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rectangle {
    pub start: u64,
    /// After its last byte.
    pub end: u64,
    pub region: Region,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl Rectangle {
    pub fn row(start: u64, bytes: u64) -> Result<Self> {
        Self::new([start, 0, 0], [bytes, 1, 1], 0, 0)
    }

    /// A pitch of 0 means that there are no gaps.
    pub fn new(origin: [u64; 3], region: Region, row_pitch: u64, slice_pitch: u64) -> Result<Self> {
        require(!region.contains(&0), Status::InvalidValue)?;
        let row_pitch = if row_pitch == 0 { region[0] } else { row_pitch };
        let slice_bytes = row_pitch.checked_mul(region[1]).ok_or(Status::InvalidValue)?;
        let slice_pitch = if slice_pitch == 0 { slice_bytes } else { slice_pitch };
        require(row_pitch >= region[0], Status::InvalidValue)?;
        require(slice_pitch >= slice_bytes, Status::InvalidValue)?;
        require(slice_pitch.is_multiple_of(row_pitch), Status::InvalidValue)?;

        let offset = |[byte, row, slice]: [u64; 3]| {
            let rows = row.checked_mul(row_pitch)?.checked_add(byte)?;
            slice.checked_mul(slice_pitch)?.checked_add(rows)
        };
        let start = offset(origin).ok_or(Status::InvalidValue)?;
        let length = offset([region[0], region[1] - 1, region[2] - 1]);
        let end = length.and_then(|it| it.checked_add(start)).ok_or(Status::InvalidValue)?;
        Ok(Self { start, end, region, row_pitch, slice_pitch })
    }

    /// The same bytes, counted from so much earlier.
    pub fn shifted(self, bytes: u64) -> Result<Self> {
        let end = self.end.checked_add(bytes).ok_or(Status::InvalidValue)?;
        Ok(Self { start: self.start + bytes, end, ..self })
    }

    pub fn bytes(&self) -> u64 {
        self.region.iter().product()
    }

    /// In rising order. None overlaps another.
    pub fn rows(self) -> impl Iterator<Item = Range<u64>> {
        let [bytes, rows, slices] = self.region;
        (0..slices * rows).map(move |number| {
            let start =
                self.start + number / rows * self.slice_pitch + number % rows * self.row_pitch;
            start..start + bytes
        })
    }

    /// Two may interleave without sharing a byte.
    pub fn overlaps(self, other: Self) -> bool {
        let mut others = other.rows().peekable();
        self.rows().any(|row| {
            while others.next_if(|other| other.end <= row.start).is_some() {}
            others.peek().is_some_and(|other| other.start < row.end)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_follow_the_pitches() {
        let rectangle = Rectangle::new([1, 1, 1], [2, 2, 2], 4, 16).unwrap();
        assert_eq!(Vec::from_iter(rectangle.rows()), [21..23, 25..27, 37..39, 41..43]);
        assert_eq!(rectangle.end, 43);
    }

    #[test]
    fn columns_side_by_side_do_not_overlap() {
        let column = |first| Rectangle::new([first, 0, 0], [4, 8, 1], 16, 0).unwrap();
        assert!(!column(0).overlaps(column(4)));
        assert!(column(0).overlaps(column(3)) && column(13).overlaps(column(0)));
    }

    #[test]
    fn a_shape_that_cannot_be_is_refused() {
        for (origin, region, pitch) in
            [([0; 3], [0, 1, 1], 0), ([0; 3], [8, 2, 1], 4), ([0, u64::MAX, 0], [2, 1, 1], 0)]
        {
            assert_eq!(Rectangle::new(origin, region, pitch, 0), Err(Status::InvalidValue));
        }
    }
}
