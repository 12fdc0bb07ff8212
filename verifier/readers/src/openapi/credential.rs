//! Decides whether a parameter or body member is named like a credential, by its whole words in any casing.
//!
//! Missing a credential would report an API that needs a key as open, while a false match only withholds an exemption.
//! So `token` counts as a credential unless the word before it gives it another meaning. `key` has so many meanings
//! that it usually needs a qualifier, such as `api`.

/// Where in the request a name appears.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    /// A path parameter, where an id names a resource.
    Path,
    /// Any other parameter, or a member of the body itself.
    Top,
    /// Deeper in the body, where a bare `key` is usually half of a key-value pair.
    Inner,
}

/// A name that ends in one of these words is a credential.
const ALWAYS: &[&str] = word_list!("openapi/credentials");

/// Words that make `key` a credential when they appear anywhere before it.
const KEY_OWNERS: &[&str] = word_list!("openapi/key-owners");

/// Words that make `token` or `key` something other than a credential when they come directly before it.
const OTHER_USES: &[&str] = word_list!("openapi/other-uses");

/// Trailing words that are ignored, so that `tokenValue` is still a credential.
const SUFFIXES: &[&str] = word_list!("openapi/suffixes");

pub(super) fn is_named(name: &str, place: Place) -> bool {
    let words = words(name);
    let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
    while matches!(words[..], [_, .., last] if SUFFIXES.contains(&last) || last.parse::<u8>().is_ok()) {
        words.pop();
    }
    match words[..] {
        [] => false,
        ["key"] | ["x", "key"] => place != Place::Inner,
        // Flags about a credential: `has_password`, `include_token`.
        [first, _, ..]
            if ["has", "include", "is", "require", "requires", "return", "show", "use", "with"].contains(&first) =>
        {
            false
        }
        [.., before, "key" | "token"] if OTHER_USES.contains(&before) => false,
        [.., "token"] => true,
        // `X-Acme-Key`: a vendor's own header.
        ["x", .., "key"] => true,
        [ref before @ .., "key"] => before.iter().any(|word| KEY_OWNERS.contains(word) || ends_in_api(word)),
        [.., "access" | "api" | "secret", "key", "id"] | [.., "api" | "app" | "auth" | "client", "id"] => {
            place == Place::Top
        }
        [.., "access" | "api" | "auth", "code" | "pass" | "sig" | "sign" | "signature" | "user"] => true,
        ["x", .., "signature"] => true,
        [.., last] => ALWAYS.contains(&last) || is_run_together(last),
    }
}

/// Whether `word` is a credential's name written without separators: `accesstoken`, `xapikey`, `CLIENTSECRET`.
fn is_run_together(word: &str) -> bool {
    let owned = |head: &str| {
        KEY_OWNERS.contains(&head) || ["bearer", "bot", "id", "oauth", "refresh"].contains(&head) || ends_in_api(head)
    };
    ["key", "token", "secret", "password"].iter().any(|noun| word.strip_suffix(noun).is_some_and(owned))
}

fn ends_in_api(word: &str) -> bool {
    word.ends_with("api")
}

/// The name's words in lower case: `X-APIKey` is x, api, key.
fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in name.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let mut word = String::new();
        let mut previous = ' ';
        let mut letters = run.chars().peekable();
        while let Some(letter) = letters.next() {
            let opens = !previous.is_uppercase() || letters.peek().is_some_and(|next| next.is_lowercase());
            if letter.is_uppercase() && opens && !word.is_empty() {
                words.push(std::mem::take(&mut word));
            }
            word.push(letter.to_ascii_lowercase());
            previous = letter;
        }
        words.push(word);
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_known_in_any_casing() {
        let names = "X-API-Key x-api-key apikey APIKEY apiKey APIKey XAPIKEY api_key api-key access_token accessToken \
            accesstoken Authorization Proxy-Authorization key token client_secret PRIVATE-TOKEN X-Auth-Token auth \
            Ocp-Apim-Subscription-Key X-RapidAPI-Key X-Goog-Api-Key xi-api-key DD-APPLICATION-KEY X-Acme-Key appid \
            X-Postmark-Server-Token password user[password] secret_key AWSAccessKeyId hapikey oauth_token jwt \
            client_id X-Amz-Signature api_key_2 tokenValue license_key Acme-Token credentials OAuthToken";
        for name in names.split(' ') {
            assert!(is_named(name, Place::Top), "{name}");
        }
    }

    #[test]
    fn look_alikes_are_not_credentials() {
        let names = "Idempotency-Key X-Idempotency-Key idempotencyKey max_tokens maxTokens page_token pageToken \
            nextToken NextPageToken continuation-token sort_key author authority authored_at keyword keys monkey \
            tokenizer token_type tokenAddress token_id secretary public_key object_key projectKey key_name \
            X-CSRF-Token has_password includeToken \
            password_length $skiptoken sellToken api_version user_id to  ключ";
        for name in names.split(' ') {
            assert!(!is_named(name, Place::Top), "{name}");
        }
    }

    #[test]
    fn a_weak_name_counts_only_in_some_places() {
        let cases = [
            ("key", Place::Inner, false),
            ("key", Place::Path, true),
            ("api_key", Place::Inner, true),
            ("appId", Place::Top, true),
            ("appId", Place::Path, false),
            ("api_key_id", Place::Path, false),
        ];
        for (name, place, want) in cases {
            assert_eq!(is_named(name, place), want, "{name} {place:?}");
        }
    }
}
