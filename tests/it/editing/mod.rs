//! Edits to the files of a project, as people keep them.
