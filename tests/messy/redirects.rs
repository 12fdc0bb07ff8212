use crate::messy::cases::*;
use crate::support::Reply;

#[test]
fn a_location_is_resolved_as_a_browser_would() {
    let locations = [
        (307, "moved", "/v1/moved"),
        (301, "../v2/./a/../send", "/v2/send"),
        (302, "/new place", "/new%20place"),
        (308, "/café", "/caf%C3%A9"),
        (307, "//127.0.0.1:PORT/there", "/there"),
        (307, "HTTP://127.0.0.1:PORT/there#part", "/there"),
        (307, "?v=2", "/v1/send?v=2"),
        (307, "/there?session=0123456789abcdef", "/there?session=0123456789abcdef"),
    ];
    check(&locations.map(|(status, location, target)| {
        Case::http(location, KEYED).noting("job_moved").with(|server| {
            let moved = Reply::redirect(status, &location.replace("PORT", &server.port().to_string()));
            server.route_with("POST /*", move |request| {
                match format!("{}?{}", request.path, request.query).trim_end_matches('?') {
                    asked if asked == target && request.body == b"{}" => needs_key(),
                    "/v1/send" => moved.clone(),
                    _ => Reply::empty(500),
                }
            });
        })
    }));
}

#[test]
fn a_hop_that_is_not_followed_is_no_answer() {
    let to = |location| Case::http(location, PENDING).on(JOB, Reply::redirect(307, location));
    check(&[
        to("#top").because("loop"),
        to("").because("loop"),
        to("http://[").because("no redirect to follow"),
        Case::http("no Location", PENDING).on(JOB, Reply::empty(302)).because("no redirect to follow"),
    ]);
}
