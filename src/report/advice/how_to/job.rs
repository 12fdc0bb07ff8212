//! The changes to what the job's own request gets, and to the documents that lead to it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sealgrade_model::exchange;
use sealgrade_model::facts::Fact;
use sealgrade_model::http::Method;
use sealgrade_model::listing::{Declared, Job, Role};
use sealgrade_model::sources::{server_card, with_path};
use url::Position;

use super::{Guide, code, first_interface, origin};
use crate::report::advice::samples::{Kind, filled, json_response, object};

impl Guide<'_> {
    pub(super) fn add_interface(&mut self) -> String {
        let job = self.job();
        match (&self.interface.job, self.finding) {
            (Job::Spec(_), _) => {
                self.describe_job(false);
                format!("The OpenAPI document lacks {job}. Add it or, if it has another path, correct the listing.")
            }
            (Job::Mcp(_), _) => {
                self.list_tool();
                self.answer_tool_call(json_response(401, "", &no_key()));
                format!("The server lacks {job}. Add it or, if it has another name, correct the listing.")
            }
            (Job::Http(_), finding) => {
                self.answer_job("with no key", json_response(401, "", &no_key()));
                if finding.is_some() {
                    return format!("Let {job} do the job for a program, and fail in JSON. It gets a web page now.");
                }
                self.revised.interfaces = Some(vec![first_interface(&self.probed.listing.site)]);
                format!("Add an HTTP endpoint that does the job and fails in JSON, such as {job}, and list it.")
            }
        }
    }

    pub(super) fn show_no_account(&mut self) -> String {
        let job = self.job();
        if matches!(self.interface.job, Job::Mcp(_)) {
            self.list_tool();
            let error = filled!("invalid-params.json", message = "text is required");
            self.answer_tool_call(json_response(200, "", &error));
            self.keep_discovered();
            let page = self.drop_page(Role::Signup, "");
            return format!(
                "List the `required` arguments of {job}, and answer a call that lacks them with an MCP error.{page} If an \
                 account is needed, refuse the call with a 401 instead."
            );
        }
        self.answer_job("with no key and no input", json_response(400, "", &bad_input()));
        let document = self.covering.is_none().then(|| self.describe_job(true));
        if document.is_none_or(|url| !self.probed.listing.is_vendor_host(&url)) {
            self.keep_discovered();
        }
        format!(
            "In OpenAPI, require no security for {job}, and answer a request that lacks its input with a 400 or 422. \
             If an account is needed, answer with a 401 instead."
        )
    }

    pub(super) fn document(&mut self) -> String {
        if matches!(self.interface.job, Job::Mcp(_)) && !self.facts().holds(Fact::Described) {
            self.serve_card();
        } else {
            self.name_the_interface(self.facts().holds(Fact::NeedsNoAccount));
        }
        format!("State {} in a file that agents look for. HTML does not count.", self.job())
    }

    pub(super) fn type_failures(&mut self) -> String {
        let job = self.job();
        if self.facts().holds(Fact::Served) {
            let (flaw, answer) = match &self.interface.job {
                Job::Mcp(_) => {
                    let error = filled!("invalid-params.json", message = "arguments must be an object");
                    ("a string for its arguments, with the call's own `id`", json_response(200, "", &error))
                }
                Job::Http(http) if http.method == Method::Get => {
                    ("one more path segment", json_response(404, "", &error("not_found", "There is no such path.")))
                }
                _ => ("a body that does not parse", json_response(400, "", &bad_input())),
            };
            self.serve(Kind::Malformed, self.request(), format!("The answer to {job} with {flaw}"), answer);
            return format!("Refuse a malformed request for {job} with an error that a program can read.");
        }
        // The status stays, since another could change what the refusal means. A redirect cannot carry an error.
        let refusal = self.shown(Fact::Failure);
        let status = refusal.and_then(|cited| cited.status).filter(|status| !(300..400).contains(status));
        let wants_a_key = refusal.is_none_or(|cited| cited.answer == exchange::Kind::Authority);
        let answer = json_response(status.unwrap_or(401), "", &if wants_a_key { no_key() } else { bad_input() });
        self.serve(Kind::Refusal, self.request(), format!("Instead of the current refusal of {job}"), answer);
        format!("Refuse {job} with a JSON body that has an `error`, `code`, `message`, `detail` or `title`.")
    }

    pub(super) fn make_offer(&mut self) -> String {
        let offer = filled!("offer.json", resource = &self.url()[..Position::AfterPath]);
        let form = if matches!(self.interface.job, Job::Mcp(_)) {
            self.list_tool();
            let result = [r#""isError": true, "content": []"#.into(), format!(r#""structuredContent": {offer}"#)];
            let reply = [r#""jsonrpc": "2.0", "id": 1"#.into(), format!(r#""result": {}"#, object(&result))];
            self.answer_tool_call(json_response(200, "", &object(&reply)));
            "The sample is x402"
        } else {
            let header =
                format!("PAYMENT-REQUIRED: {}\n", STANDARD.encode(offer.split_whitespace().collect::<String>()));
            self.answer_job("with no key", json_response(402, &header, &offer));
            "The sample is x402, whose header is the offer in base64"
        };
        self.keep_discovered();
        format!("Answer {}, when it comes with no key, with an x402, `Payment` or L402 offer. {form}.", self.job())
    }

    pub(super) fn answer_job(&mut self, when: &str, response: String) {
        let request = match &self.interface.job {
            Job::Mcp(mcp) => format!("any request to {}", code(&mcp.url[..Position::AfterPath])),
            _ => self.job(),
        };
        self.serve(Kind::Response, self.request(), format!("The answer to {request} {when}"), response);
    }

    fn answer_tool_call(&mut self, response: String) {
        let place = "The answer to a call of that tool with no key and no arguments".into();
        self.serve(Kind::ToolCall, self.request(), place, response);
    }

    fn list_tool(&mut self) {
        let Job::Mcp(mcp) = &self.interface.job else { return };
        let tool = filled!("tool.json", tool = mcp.tool, job = self.revised.job);
        let place = "In `tools/list`, which needs no key, with the tool's own arguments".into();
        self.serve(Kind::Tool, self.request(), place, tool);
    }

    /// What names the interface now may be metadata that only today's refusal leads to.
    fn keep_discovered(&mut self) {
        let is_in_documents = |fact| self.finding.is_some_and(|finding| self.probed.is_in_documents(finding, fact));
        let is_mcp = matches!(self.interface.job, Job::Mcp(_));
        if !is_in_documents(Fact::Named) || !(is_mcp || is_in_documents(Fact::Described)) {
            self.name_the_interface(true);
        }
    }

    /// `is_open` says whether the job needs no key.
    fn name_the_interface(&mut self, is_open: bool) {
        let (address, line) = match &self.interface.job {
            Job::Http(http) => (&*http.path, format!("{} {}{}", http.method, origin(&http.url), http.path)),
            _ => (self.url().path(), format!("MCP at {}", &self.url()[..Position::AfterPath])),
        };
        // In running text, a URL ends at a bracket or a quote, and loses the punctuation at its end.
        let is_plain = |one: char| one.is_ascii_alphanumeric() || "/{}-_.~%:".contains(one);
        if address.chars().all(is_plain) && !address.ends_with(['.', ':', '_', '~']) {
            self.add_to_llms_txt(&line);
        } else if matches!(self.interface.job, Job::Mcp(_)) {
            self.serve_card();
        } else {
            let document = self.covering.clone().unwrap_or_else(|| self.describe_job(is_open));
            self.add_to_llms_txt(&format!("[OpenAPI]({document})"));
        }
    }

    fn serve_card(&mut self) {
        let (Job::Mcp(mcp), Declared { vendor, job, .. }) = (&self.interface.job, &self.revised) else { return };
        let card = filled!("server-card.json", vendor = vendor, url = mcp.url, tool = mcp.tool, job = job);
        let url = server_card(&mcp.url);
        let place = format!("In the server's card at {}", code(url.as_str()));
        self.serve(Kind::Json, (Method::Get, url), place, card);
    }

    fn add_to_llms_txt(&mut self, about_the_job: &str) {
        let mut url = self.at_site("/llms.txt");
        // Only a document on the vendor's own hosts can name an interface.
        if !self.probed.listing.is_vendor_host(&url) {
            url = with_path(self.url(), "/llms.txt");
            let documents = self.revised.documents.get_or_insert_default();
            documents.extend(Some(url.to_string()).filter(|url| !documents.contains(url)));
        }
        let (place, line) = (format!("In {}", code(url.as_str())), format!("- {}: {about_the_job}", self.revised.job));
        self.serve(Kind::Text, (Method::Get, url), place, line);
    }
}

pub(super) fn no_key() -> String {
    error("unauthorized", "A key or a token is needed.")
}

fn bad_input() -> String {
    error("invalid_request", "The request lacks its input, or is malformed.")
}

fn error(code: &str, message: &str) -> String {
    filled!("error.json", code = code, message = message)
}
