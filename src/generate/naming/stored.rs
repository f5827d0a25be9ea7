//! Names that come from a state folder, which anyone may have written.

use serde::de::{Deserialize, Deserializer, Error};

/// Passes the name of a visible entry of the output folder, as every variant's is.
pub fn require_plain(name: &str) -> Result<(), String> {
    match name.contains('/') || name.starts_with('.') || name.is_empty() {
        true => Err(format!("the name `{name}` is hidden, or leads out of the folder")),
        false => Ok(()),
    }
}

/// Reads such a name, or an optional one.
pub fn plain<'de, D: Deserializer<'de>, T>(source: D) -> Result<T, D::Error>
where
    T: Deserialize<'de> + Clone + Into<Option<String>>,
{
    let name = T::deserialize(source)?;
    name.clone().into().as_deref().map_or(Ok(()), require_plain).map_err(Error::custom)?;
    Ok(name)
}
