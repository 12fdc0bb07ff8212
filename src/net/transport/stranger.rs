//! What holds for the requests that a stranger has caused, besides the address guard. A site can lead a scan anywhere by its
//! redirects and links, so each request is checked, and not only the site that was named.

use std::fmt;
use std::sync::Arc;

use url::Url;

/// Gives the reason if a URL must not be requested. The reason is sealed.
type Check = dyn Fn(&Url) -> std::io::Result<Option<&'static str>> + Send + Sync;

#[derive(Clone)]
pub struct ForAStranger(pub Arc<Check>);

/// The catalog's probes have kept a host or its address for too long.
#[derive(Debug, thiserror::Error)]
#[error("this server's own probes are keeping that site's address busy: try again later")]
pub struct Crowded;

impl fmt::Debug for ForAStranger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ForAStranger")
    }
}

impl PartialEq for ForAStranger {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
