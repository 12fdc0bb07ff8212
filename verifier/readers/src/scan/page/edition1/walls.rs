//! How edition 1 finds a wall in a scanned page. Later editions use the model's table.

use sealgrade_model::headers::Header;
use sealgrade_model::wall::Wall;

use crate::Received;
use crate::scan::page::platform::PlatformSigns;
use crate::words::holds_any;

/// A bot wall has only a few lines of text. A page with more is real content, whatever scripts it loads.
const MAX_WALL_TEXT: usize = 2000;

impl PlatformSigns<'_> {
    pub fn wall(&self, received: &Received) -> Option<Wall> {
        let document = self.document;
        if document.text.len() > MAX_WALL_TEXT {
            return None;
        }
        let (title, text) = (document.title().to_lowercase(), document.text.to_lowercase());
        let server = received.headers.first(Header::Server).unwrap_or_default().to_ascii_lowercase();
        let runs = |parts: &[&str]| document.named("script").any(|script| holds_any(script.content(), parts));
        let is_refused = matches!(received.status, 403 | 429 | 503);
        let is_denied = title.starts_with("access denied");

        let is_cloudflares = server == "cloudflare" || text.contains("cloudflare") || self.assets.contains("/cdn-cgi/");
        let is_waiting = title.starts_with("just a moment") || text.contains("checking your browser before accessing");
        let is_blocked = title.starts_with("attention required") || (is_denied && title.contains("cloudflare"));
        if runs(&["_cf_chl_opt"])
            || self.has_element(&["cf-browser-verification", "cf-challenge-running"])
            || (self.assets.contains("/cdn-cgi/challenge-platform/") && self.assets.contains("/orchestrate/"))
            || (is_waiting && (is_cloudflares || is_refused))
            || (is_blocked && (title.contains("cloudflare") || (is_cloudflares && is_refused)))
        {
            return Some(Wall::Cloudflare);
        }

        // An app may keep an empty `px-captcha` ready for a challenge that has not come.
        let has_captcha =
            self.has_element(&["px-captcha"]) || runs(&["captcha.px-c"]) || self.assets.contains("captcha.px-c");
        let has_sensor = runs(&["_pxAppId"]) || holds_any(&text, &["perimeterx", "human security"]);
        let says_denied = title.starts_with("access to this page has been denied");
        let is_asked =
            says_denied || is_refused || holds_any(&text, &["press & hold", "press and hold", "are a human"]);
        if (has_captcha && is_asked) || (has_sensor && says_denied) {
            let is_humans =
                holds_any(&text, &["human security", "human challenge"]) || self.assets.contains("humansecurity");
            return Some(if is_humans { Wall::Human } else { Wall::Perimeterx });
        }

        let is_akamais = server.starts_with("akamai") || holds_any(&text, &["errors.edgesuite.net", "reference #18."]);
        let is_challenge = self.has_element(&["sec-if-cpt-container", "sec-cpt-if"]) || runs(&["/_sec/verify"]);
        (is_challenge || (is_denied && is_akamais)).then_some(Wall::Akamai)
    }
}
