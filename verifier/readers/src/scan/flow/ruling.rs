//! A judge's answer, in the shape of Anthropic's Messages or of OpenAI's chat completions.

use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::flow::Ruling;

const MAX_QUOTATION: usize = 1000;
/// OpenAI's `finish_reason`, and Anthropic's two `stop_reason`s, for an answer that reached a limit on tokens.
const CUT_SHORT: [&str; 3] = ["length", "max_tokens", "model_context_window_exceeded"];

pub(super) fn read(reply: &Json) -> Ruling {
    let (message, ending) = match reply.get("choices").each().first() {
        Some(choice) => (choice.get("message"), choice.get("finish_reason")),
        None => (reply, reply.get("stop_reason")),
    };
    let is_cut_short = ending.text().is_some_and(|ending| CUT_SHORT.contains(&ending));
    let blocks = message.get("content").each().iter();
    let said: String = blocks.filter_map(|block| block.text().or(block.get("text").text())).collect();
    // Models may put their reasoning before the JSON object, and code fences around it.
    let said = said.rsplit("</think>").next().unwrap_or_default();
    let object = said.find('{').zip(said.rfind('}')).and_then(|(start, end)| Json::parse(said.get(start..=end)?));
    let object = object.unwrap_or(Json::Null);
    let answer = match object.get("answer").text().map(str::to_ascii_lowercase).as_deref() {
        Some("yes") => Some(true),
        Some("no") => Some(false),
        _ => object.get("answer").flag(),
    };
    let quotation = object.get("quotation").text().filter(|text| text.len() <= MAX_QUOTATION).unwrap_or_default();
    let count = |names: &[&str]| reply.get("usage").get_any(names).number().map(|count| count as u32);
    // Anthropic's Messages API leaves tokens read from or written to the cache out of `input_tokens`.
    let cached = ["cache_read_input_tokens", "cache_creation_input_tokens"].map(|name| count(&[name]).unwrap_or(0));
    let input =
        count(&["input_tokens", "prompt_tokens"]).map(|input| cached.into_iter().fold(input, u32::saturating_add));
    let tokens = input.zip(count(&["output_tokens", "completion_tokens"]));
    Ruling { answer, is_cut_short, quotation: quotation.to_owned(), tokens }
}
