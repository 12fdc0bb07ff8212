//! Detects a CAPTCHA by its widget, script or field. A mention in the page's text does not count.

use sealgrade_log::text::clip;
use sealgrade_model::reading::scan::flow::Captcha;

use crate::html::{Document, Element};

/// Some providers imitate reCAPTCHA's names, so reCAPTCHA is checked after them.
const PROVIDERS: [(Captcha, &[&str]); 5] = [
    (Captcha::Turnstile, &["cf-turnstile", "challenges.cloudflare.com/turnstile", "turnstile.render"]),
    (Captcha::Hcaptcha, &["h-captcha", "hcaptcha.com", "hcaptcha.render", "hcaptcha.execute"]),
    (Captcha::Arkose, &["arkoselabs", "arkose-", "funcaptcha"]),
    (Captcha::Recaptcha, &["g-recaptcha", "/recaptcha/", "grecaptcha."]),
    (Captcha::Other, &["captcha", "altcha", "geetest", "arkose", "turnstile"]),
];
const MAX_MARK: usize = 300;

/// The CAPTCHA that guards `form`. A script applies to the whole page, so it counts unless its widget
/// is in another form.
pub(super) fn guarding(document: &Document, form: Option<u32>) -> Option<Captcha> {
    // With no script to fill it, an empty box is only a place for one.
    let has_scripts = document.named("script").next().is_some();
    let is_unused = |place: Element| {
        place.name() == "div"
            && place.positions().len() == 1
            && place.content().is_empty()
            && !place.has("data-sitekey")
    };
    let mark =
        |element| mark(element).filter(|provider| *provider != Captcha::Other || has_scripts || !is_unused(element));
    let marked: Vec<_> =
        document.elements().filter_map(|element| Some((element.form_number(), mark(element)?))).collect();
    let own = marked.iter().filter(|(at, _)| at.is_some() && *at == form).map(|(_, provider)| *provider);
    let is_anothers =
        |provider: &Captcha| marked.iter().any(|(at, one)| at.is_some() && *at != form && one == provider);
    let scripts: String = document.named("script").map(Element::content).collect();
    let in_scripts = provider_in(&scripts).filter(|provider| *provider != Captcha::Other);
    let is_loose = |provider: &Captcha| in_scripts == Some(*provider) || marked.contains(&(None, *provider));
    let loose = PROVIDERS
        .into_iter()
        .map(|(provider, _)| provider)
        .filter(|provider| is_loose(provider) && !is_anothers(provider));
    own.chain(loose).min()
}

fn mark(element: Element) -> Option<Captcha> {
    let is_widget = matches!(element.name(), "script" | "iframe" | "input") || element.form_number().is_some();
    let marks = ["class", "id", "name", "src"].map(|name| clip(element.value(name), MAX_MARK));
    let has_a_key = element.has("data-sitekey");
    let provider = provider_in(&[element.name(), &marks.join(" ")].join(" ")).or(has_a_key.then_some(Captcha::Other))?;
    (element.name() != "meta" && (is_widget || provider != Captcha::Other || has_a_key)).then_some(provider)
}

fn provider_in(text: &str) -> Option<Captcha> {
    let text = text.to_ascii_lowercase();
    PROVIDERS.iter().find(|(_, marks)| marks.iter().any(|mark| text.contains(mark))).map(|(provider, _)| *provider)
}
