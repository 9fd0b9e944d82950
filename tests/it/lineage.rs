//! What the SQL shows.
