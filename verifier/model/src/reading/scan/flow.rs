//! What a sign-up takes from each page of its flow (docs/signup.md).

use std::fmt;

use sealgrade_log::is_default;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Proof,
    /// A page on the way to the form.
    Page,
    /// The submission, and every page after it.
    Account,
    Terms,
    Docs,
    Judge,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flow {
    /// The CAPTCHA that guards the form, or that guards the page if there is no form.
    #[serde(default, skip_serializing_if = "is_default")]
    pub captcha: Option<Captcha>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub consent: Option<Consent>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub form: Option<Form>,
    /// It is in a language that the step's word lists lack, so what was not found may yet be on it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_unknown_words: bool,
    /// It goes on past a limit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_partial: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_shell: bool,
    /// The likeliest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub links: Vec<Link>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub names_keys: bool,
    /// It has a button that signs in with another company's account.
    #[serde(default, skip_serializing_if = "is_default")]
    pub oauth: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub proofs: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ruling: Option<Ruling>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub signs: Vec<Sign>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: String,
}

impl Step {
    pub fn has_cookies(self) -> bool {
        matches!(self, Self::Page | Self::Account)
    }
}

impl Flow {
    pub fn shows(&self, sign: Sign) -> bool {
        self.signs.contains(&sign)
    }

    pub fn links_to(&self, leads: Leads) -> impl Iterator<Item = &str> {
        self.links.iter().filter(move |link| link.leads == leads).map(|link| link.url.as_str())
    }

    pub fn urls_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let action = self.form.as_mut().and_then(|form| form.action.as_mut());
        self.links.iter_mut().map(|link| &mut link.url).chain(action)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    /// The page's main message is that the user must open an email.
    AsksToVerify,
    /// A control that makes a key, and is not disabled.
    CreateKey,
    Credential,
    /// The path or heading marks a page for signed-in users, and the page does not ask anyone to sign in.
    Dashboard,
    Error,
    /// It asks for billing or a second factor.
    Gate,
    KeysPage,
    PasswordField,
    SignOut,
    SignUpForm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Captcha {
    Turnstile,
    Hcaptcha,
    Arkose,
    Recaptcha,
    /// A site's own picture or puzzle, or a CAPTCHA from another provider.
    Other,
}

impl fmt::Display for Captcha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Turnstile => "Turnstile",
            Self::Hcaptcha => "hCaptcha",
            Self::Arkose => "Arkose",
            Self::Recaptcha => "reCAPTCHA",
            Self::Other => "an image or puzzle CAPTCHA",
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Form {
    /// The URL that the form is posted to. `None` if only a script can submit it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub action: Option<String>,
    /// The fields that are sent, in order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fields: Vec<Field>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_password: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_multipart: bool,
    /// It requires a field that a scan has nothing to put in, such as a telephone number.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs_more: bool,
}

/// How a sign-up presents the terms of service.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Consent {
    Checkbox,
    Wording,
    Link,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// `(held)` where the name may itself be a token.
    pub name: String,
    pub takes: Takes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Takes {
    Email,
    Password,
    UserName,
    /// A person's or a company's name, or any other text that is required.
    Name,
    /// The value that the page supplied, which is kept out of the log.
    Given,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub leads: Leads,
    pub url: String,
}

/// What a link leads to. Links are followed in the order of these variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Leads {
    SignUp,
    /// "Get started", which may be a sign-up.
    Start,
    SignIn,
    Terms,
    Docs,
    Keys,
    Developers,
    Settings,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ruling {
    /// `None` where the model said neither yes nor no.
    #[serde(default, skip_serializing_if = "is_default")]
    pub answer: Option<bool>,
    /// The model reached a limit on tokens before it had finished.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_cut_short: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub quotation: String,
    /// The numbers of input and output tokens, if the server reports both.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tokens: Option<(u32, u32)>,
}

/// The name of the meta tag and of the well-known file. The TXT record has the same name with a leading `_`.
pub const PROOF_NAME: &str = "sealgrade-signup";

pub fn is_proof(text: &str, token: &str) -> bool {
    bare(text).eq_ignore_ascii_case(token)
}

/// Some DNS consoles keep the quotes that were typed.
pub fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\u{feff}'))
}
