//! Positions in the project's lists. Each list takes only its own kind, so `tables[node]` does not compile.

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(usize);

        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self(index)
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> Self {
                id.0
            }
        }
    };
}
pub(crate) use id;

id! {
    /// An index into `Project::tables`.
    TableId
}
id! {
    /// An index into `Project::nodes`.
    NodeId
}
id! {
    /// An index into `Project::packages`.
    PackageId
}

/// The project itself, as opposed to the packages it has installed.
pub(crate) const ROOT: PackageId = PackageId(0);
