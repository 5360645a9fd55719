//! The operators without side effects, which the control-flow IR and the datapath share.

use crate::float::FloatOp;

/// Operands have the result's width, unless a variant says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    /// A pointer plus a count of bytes: an addition whose result points where its first operand
    /// does.
    Offset,
    Sub,
    Mul,
    /// Division by zero gives all ones, and its remainder is the dividend, as in RISC-V.
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    /// A shift by the width or more shifts every bit out.
    Shl,
    LShr,
    AShr,
    /// Comparisons take two operands of one width, and give one bit.
    Eq,
    Ne,
    ULt,
    ULe,
    SLt,
    SLe,
    /// A one-bit condition, the value if it is set, and the value if not.
    Select,
    ZExt,
    SExt,
    Trunc,
    Float(FloatOp),
}

impl Operator {
    pub fn compares(self) -> bool {
        let of_integers =
            matches!(self, Self::Eq | Self::Ne | Self::ULt | Self::ULe | Self::SLt | Self::SLe);
        of_integers || matches!(self, Self::Float(FloatOp::Compare(..)))
    }

    /// Whether it may be done again, or early: it is quick, and no branch is guarding it.
    pub fn is_cheap(self) -> bool {
        !self.divides() && !matches!(self, Self::Float(_))
    }

    pub fn divides(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }
}
