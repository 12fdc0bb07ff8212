//! `sealgrade.toml`.

use std::borrow::Cow;
use std::net::IpAddr;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ipnet::IpNet;
use sealgrade_log::checkpoint::MAX_SIGNATURES;
use sealgrade_log::witness::WitnessKey;
use sealgrade_log::{Digest, note};
use sealgrade_method::asking::inputs::Inputs;
use sealgrade_model::guard::Network;
use sealgrade_verifier::vendor_run::GITHUB_ISSUER;
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;
use url::Url;

use super::appearance::{Appearance, WrittenLink};
use super::operator::Operator;
use super::outside::Outside;
use super::scan_limits::ScanLimits;
use crate::input::diagnostic::{self, Diagnostic, Source};
use crate::input::text;
use crate::net::remote::{self, as_folder};
use crate::net::transport::{self, ForAStranger, Reroutes, SetupError, Transport};

pub const FILE: &str = "sealgrade.toml";
const CONTACT_SCHEMES: &[&str] = &["https", "http", "mailto"];
const DEFAULT_RATE: f64 = 2.0;
const RATES: std::ops::RangeInclusive<f64> = 0.001..=1e6;

#[derive(Clone, Debug)]
pub struct Settings {
    pub origin: String,
    pub policy: Digest,
    /// Where the site is published, with a final slash.
    pub base_url: Option<Url>,
    /// Whether full segments are published as `.jsonl.gz`.
    pub compress: bool,
    /// Whether `publish` skips checking the live site's checkpoint. Only a command-line flag sets this.
    pub offline: bool,
    pub witnesses: Vec<Witness>,
    /// Whether `serve` and `run` take acts and vendor runs over HTTP.
    pub intake: bool,
    /// Whether `serve` and `run` scan any site on request.
    pub public_scans: bool,
    pub scan_limits: ScanLimits,
    pub appearance: Appearance,
    /// The proxies whose `X-Forwarded-For` header is trusted to identify a submission's sender.
    pub trusted_proxies: Vec<IpNet>,
    pub outside: Outside,
    /// The OIDC issuer whose tokens attest vendor runs, without a final slash.
    pub oidc_issuer: String,
    pub probing: Probing,
}

/// The settings that `scan` takes with or without a workspace.
#[derive(Clone, Debug, Default)]
pub struct ForScan {
    pub operator: Operator,
    pub outside: Outside,
}

#[derive(Clone, Debug)]
pub struct Witness {
    /// The witness's base URL, without `add-checkpoint`.
    pub url: Url,
    pub key: WitnessKey,
}

/// The settings that a probe needs. They are separate so that `check` can run without a workspace.
#[derive(Clone, Debug, PartialEq)]
pub struct Probing {
    pub network: Network,
    /// The rate limit for each host and each address. 0 means no limit.
    pub requests_per_second: f64,
    /// Set for a scan that a stranger asked for.
    pub for_a_stranger: Option<ForAStranger>,
    /// Only `check` sets these, and it seals nothing.
    pub reroutes: Reroutes,
    pub operator: Operator,
    pub client_id_url: Option<Url>,
    pub ca_file: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    origin: Spanned<String>,
    policy: Spanned<String>,
    network: Spanned<String>,
    requests_per_second: Option<Spanned<f64>>,
    base_url: Option<Spanned<String>>,
    contact: Option<Spanned<String>>,
    client_id_url: Option<Spanned<String>>,
    ca_file: Option<String>,
    #[serde(default)]
    compress: bool,
    #[serde(default)]
    intake: bool,
    #[serde(default)]
    public_scans: bool,
    #[serde(default)]
    scan_limits: ScanLimits,
    site_name: Option<Spanned<String>>,
    source_url: Option<Spanned<String>>,
    #[serde(default)]
    footer_links: Vec<WrittenLink>,
    trusted_proxy: Option<Spanned<OneOrMore>>,
    // These three are read as an [`Outside`].
    #[serde(default, rename = "dns_server")]
    _dns_server: IgnoredAny,
    #[serde(default, rename = "lookups")]
    _lookups: IgnoredAny,
    #[serde(default, rename = "judge")]
    _judge: IgnoredAny,
    oidc_issuer: Option<Spanned<String>>,
    #[serde(default)]
    witnesses: Vec<WrittenWitness>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an address in quotes, or a list of them")]
enum OneOrMore {
    One(String),
    More(Vec<String>),
}

/// A `sealgrade.toml` that is no workspace's.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenForScan {
    contact: Option<Spanned<String>>,
    // These three are read as an [`Outside`].
    #[serde(default, rename = "dns_server")]
    _dns_server: IgnoredAny,
    #[serde(default, rename = "lookups")]
    _lookups: IgnoredAny,
    #[serde(default, rename = "judge")]
    _judge: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `url` and `key`")]
struct WrittenWitness {
    url: Spanned<String>,
    key: Spanned<String>,
}

impl Probing {
    pub fn new(network: Network) -> Self {
        let requests_per_second = if network == Network::Loopback { 0.0 } else { DEFAULT_RATE };
        Self {
            network,
            requests_per_second,
            for_a_stranger: None,
            reroutes: Reroutes::default(),
            operator: Operator::default(),
            client_id_url: None,
            ca_file: None,
        }
    }

    /// A transport that guards, paces and names itself as these settings say.
    pub fn transport(&self) -> Result<Transport, SetupError> {
        let Self { network, requests_per_second, .. } = *self;
        let (for_a_stranger, reroutes) = (self.for_a_stranger.clone(), self.reroutes.clone());
        let (ca_file, user_agent) = (self.ca_file.clone(), self.operator.user_agent());
        Transport::new(transport::Settings {
            network,
            requests_per_second,
            for_a_stranger,
            reroutes,
            ca_file,
            user_agent,
        })
    }

    /// The values that a probe under these settings seals. The caller sets the nonce and any scan.
    pub fn inputs(&self) -> Inputs {
        Inputs {
            client_id_url: self.client_id_url.as_ref().map(ToString::to_string),
            network: self.network,
            nonce: Digest::from_bytes([0; 32]),
            scan: None,
            user_agent: self.operator.user_agent(),
        }
    }
}

impl Settings {
    /// Parses the settings. `path` is the file that the bytes came from; `ca_file` is relative to its folder.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let name = path.display().to_string();
        let text = decode(&name, bytes)?;
        let written: Written = toml::from_str(&text).map_err(|error| diagnostic::from_toml(&name, &text, &error))?;
        let wrong = |span, message: &str, help: &str| {
            Diagnostic::error("setting", message).in_file(&Source::new(&name, &text)).at(span).help(help)
        };
        let url = |value: &Option<_>, schemes| value.as_ref().map(|value| read_url(value, schemes, wrong)).transpose();

        let origin = written.origin.get_ref().trim();
        note::check_name(origin)
            .map_err(|error| wrong(written.origin.span(), "this is not a valid origin", &error.to_string()))?;
        let policy = written.policy.get_ref().trim().to_ascii_lowercase().parse();
        let policy = policy.map_err(|_| {
            wrong(written.policy.span(), "this is not a digest", "let `sealgrade policy pin FILE` write this line")
        })?;
        let network = match written.network.get_ref().trim().to_ascii_lowercase().as_str() {
            "public" => Network::Public,
            "loopback" => Network::Loopback,
            _ => {
                return Err(wrong(
                    written.network.span(),
                    "there is no such network",
                    "write \"public\" or \"loopback\"",
                ));
            }
        };
        let mut probing = Probing::new(network);
        if let Some(rate) = &written.requests_per_second {
            probing.requests_per_second = *rate.get_ref();
            if !(RATES.contains(rate.get_ref()) || (*rate.get_ref() == 0.0 && network == Network::Loopback)) {
                return Err(wrong(
                    rate.span(),
                    "this rate is invalid",
                    "write a number from 0.001 up; 0 (no limit) is allowed only on loopback",
                ));
            }
        }
        let base_url = url(&written.base_url, &["https", "http"])?.map(as_folder);
        let contact = url(&written.contact, CONTACT_SCHEMES)?.filter(|contact| Some(contact) != base_url.as_ref());
        probing.operator = Operator { base_url: base_url.clone(), contact, origin: Some(origin.to_owned()) };
        let dialed: &[&str] = if network == Network::Public { &["https"] } else { &["https", "http"] };
        probing.client_id_url = url(&written.client_id_url, dialed)?;
        let oidc_issuer = url(&written.oidc_issuer, dialed)?;
        let oidc_issuer = oidc_issuer.as_ref().map_or(GITHUB_ISSUER, Url::as_str).trim_end_matches('/').to_owned();
        probing.ca_file = written.ca_file.map(|file| crate::system::files::folder_of(path).join(file.trim()));
        // The log's own signature takes one of a checkpoint's lines.
        if let Some(extra) = written.witnesses.get(MAX_SIGNATURES - 1) {
            let help = format!("keep at most {}", MAX_SIGNATURES - 1);
            return Err(wrong(extra.url.span(), "there are too many witnesses", &help));
        }
        let witnesses = written.witnesses.iter().map(|witness| witness.read(wrong)).collect::<Result<_, _>>()?;
        let proxies = written.trusted_proxy.as_ref().map(|proxies| {
            let help = "write the proxy's IP address, such as \"127.0.0.1\", or its network, such as \"10.0.0.0/8\"";
            proxies
                .get_ref()
                .networks()
                .ok_or_else(|| wrong(proxies.span(), "this is not an IP address or network", help))
        });
        let trusted_proxies = proxies.transpose()?.unwrap_or_default();
        let appearance =
            Appearance::read(written.site_name.as_ref(), written.source_url.as_ref(), &written.footer_links, wrong)?;
        let Written { compress, intake, public_scans, scan_limits, .. } = written;
        Ok(Self {
            origin: origin.to_owned(),
            policy,
            base_url,
            compress,
            offline: false,
            witnesses,
            intake,
            public_scans,
            scan_limits,
            appearance,
            trusted_proxies,
            outside: Outside::parse(&name, &text)?,
            oidc_issuer,
            probing,
        })
    }

    pub fn for_scan(&self) -> ForScan {
        ForScan { operator: self.probing.operator.clone(), outside: self.outside.clone() }
    }
}

impl ForScan {
    /// Parses a workspace's full settings, or a file that has only these. Unknown names are errors, so that a misspelt
    /// table is not silently ignored.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let name = path.display().to_string();
        let text = decode(&name, bytes)?;
        if text.parse::<toml::Table>().is_ok_and(|table| table.contains_key("origin")) {
            return Ok(Settings::parse(path, bytes)?.for_scan());
        }
        let written: WrittenForScan =
            toml::from_str(&text).map_err(|error| diagnostic::from_toml(&name, &text, &error))?;
        let wrong = |span, message: &str, help: &str| {
            Diagnostic::error("setting", message).in_file(&Source::new(&name, &text)).at(span).help(help)
        };
        let contact = written.contact.map(|contact| read_url(&contact, CONTACT_SCHEMES, wrong)).transpose()?;
        Ok(Self { operator: Operator { contact, ..Operator::default() }, outside: Outside::parse(&name, &text)? })
    }
}

pub(super) fn read_url(
    value: &Spanned<String>,
    schemes: &[&str],
    wrong: impl Fn(Range<usize>, &str, &str) -> Diagnostic,
) -> Result<Url, Diagnostic> {
    match Url::parse(value.get_ref().trim()) {
        Ok(url) if schemes.contains(&url.scheme()) && url.password().is_none() => Ok(url),
        _ => {
            let help = format!("write a full {} URL", schemes.join(" or "));
            Err(wrong(value.span(), "this URL is invalid here", &help))
        }
    }
}

fn decode<'b>(name: &str, bytes: &'b [u8]) -> Result<Cow<'b, str>, Diagnostic> {
    text::decode_file(bytes).map_err(|error| Diagnostic::error("encoding", format!("{name}: {error}")))
}

impl OneOrMore {
    fn networks(&self) -> Option<Vec<IpNet>> {
        let texts = match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::More(texts) => texts,
        };
        let network = |text: &str| text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from));
        texts.iter().map(|text| network(text.trim())).collect()
    }
}

impl WrittenWitness {
    fn read(&self, wrong: impl Fn(Range<usize>, &str, &str) -> Diagnostic) -> Result<Witness, Diagnostic> {
        let wrong_url = |why: &str| wrong(self.url.span(), why, "write the witness's full https URL");
        let url = self.url.get_ref().trim().trim_end_matches('/');
        let url = Url::parse(url.strip_suffix("/add-checkpoint").unwrap_or(url));
        let url = url.map_err(|_| wrong_url("this URL is invalid here"))?;
        remote::network_of(&url).map_err(|refusal| wrong_url(&refusal.to_string()))?;
        let key = self.key.get_ref().trim().parse::<WitnessKey>();
        let key = key.map_err(|error| wrong(self.key.span(), "this is not a witness's key", &error.to_string()))?;
        Ok(Witness { url: as_folder(url), key })
    }
}

/// The file that `init` writes.
pub fn template(origin: &str, policy: Digest, network: Network) -> String {
    let (origin, rate) = (toml::Value::from(origin), Probing::new(network).requests_per_second);
    format!(
        r#"# The log's name. It is part of the key, and never changes.
origin = {origin}
# The digest of the pinned policy: the rules that set letters. `sealgrade policy pin` writes it.
policy = "{policy}"
# "public" connects only to public addresses, over https; "loopback" only to this machine.
network = "{network}"
# The rate limit, per host and per IP address.
requests_per_second = {rate}

# Optional, each as a quoted string:
#   base_url       where the site is published
#   contact        a URL at which vendors can reach you; it goes into the User-Agent
#   site_name      what the pages call the site
#   source_url     where auditors get sealgrade and its verifier
#   client_id_url  where your OAuth client ID metadata document is served; `publish` writes it
#   ca_file        more root certificates, as PEM
#   dns_server     the IP:PORT to ask for TXT records, instead of the system's resolver
#   oidc_issuer    the OIDC issuer whose tokens attest vendor runs, instead of GitHub
#
# To add links to each page's footer:
#   footer_links = [{{ text = "Terms", url = "https://grades.example/terms" }}]
#
# To accept reports, proposals, claims and vendor runs over HTTP:
#   intake = true
# To let anyone have a site scanned, within the limits of a [scan_limits] table:
#   public_scans = true
# Behind a proxy, name its address too, so that rate limits apply to each client:
#   trusted_proxy = "127.0.0.1"
#
# To publish each full segment of the log gzipped:
#   compress = true
#
# Witnesses, which `publish` asks to cosign each checkpoint:
#   witnesses = [{{ url = "https://witness.example", key = "NAME+ID+KEY" }}]
#
# Tables go last, since any setting below one belongs to it. For scorecards, a [judge] table names
# a language model, and this one lets a scan ask the outside services that need no key:
#   [lookups]
#   keyless = true
"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Settings, Diagnostic> {
        Settings::parse(Path::new("home/sealgrade.toml"), text.as_bytes())
    }

    fn public() -> String {
        template("grades.example/log", Digest::of(b""), Network::Public)
    }

    #[test]
    fn an_untidy_file_reads_like_a_clean_one() {
        let text = public().replace("\"public\"", "\" Public \"")
            + "contact = ' https://grades.example/(us) '\nca_file = 'ca.pem'";
        let settings = parse(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        assert_eq!((settings.probing.network, settings.probing.requests_per_second), (Network::Public, 2.0));
        assert!(settings.probing.operator.user_agent().ends_with("; +https://grades.example/%28us%29)"));
        assert_eq!(settings.probing.ca_file, Some(PathBuf::from("home/ca.pem")));
    }

    #[test]
    fn a_wrong_setting_is_shown_with_its_line() {
        let cases = [
            ("network = \"public\"", "network = \"lan\"", 6),
            ("second = 2", "second = 0", 8),
            ("second = 2", "second = nan", 8),
            ("sha256:", "md5:", 4),
            ("grades.example/log", "my log", 2),
            ("second = 2", "second = 2\ncontact = \"us\"", 9),
            ("second = 2", "second = 2\nwitnesses = ['https://w.example']", 9),
            ("second = 2", "second = 2\n[[witnesses]]\nurl = 'http://w.example'\nkey = 'k'", 10),
            ("second = 2", "second = 2\n[[witnesses]]\nurl = 'https://w.example'\nkey = 'k'", 11),
            ("second = 2", "second = 2\ndns_server = 'dns.example:53'", 9),
            ("second = 2", "second = 2\noidc_issuer = 'http://issuer.example'", 9),
            ("second = 2", "second = 2\ntrusted_proxy = 'localhost'", 9),
            ("second = 2", "second = 2\ntrusted_proxy = true", 9),
            ("second = 2", "second = 2\nspeed = 1", 9),
            ("second = 2", "second = 2\nsite_name = ' '", 9),
            ("second = 2", "second = 2\nsource_url = 'javascript:a()'", 9),
            ("second = 2", "second = 2\n[[footer_links]]\ntext = 'Terms'\nurl = 'terms.html'", 11),
            ("second = 2", "second = 2\n[scan_limits]\nqueue = 0", 10),
            ("second = 2", "second = 2\n[scan_limits]\nper_day = 1", 10),
            ("second = 2", "second = 2\n[scan_limits]\nexclude = ['https://acme.example/']", 10),
        ];
        for (old, new, line) in cases {
            assert_eq!(parse(&public().replace(old, new)).unwrap_err().line(), line, "{new}");
        }
    }
}
