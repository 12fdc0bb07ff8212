//! Asks a resolver for a name's TXT records: over UDP, and then over TCP if the answer was truncated. An answer counts
//! only if it has our id and our question, and definitely gives the records or says that there are none.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use sealgrade_model::guard::Network;
use simple_dns::rdata::RData;
use simple_dns::{CLASS, Name, Packet, PacketFlag, Question, RCODE, TYPE, header_buffer};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UdpSocket};
use tokio::time::timeout;

const TRIES: usize = 3;
const TIME_PER_TRY: Duration = Duration::from_secs(4);
const MAX_ALIASES: usize = 8;

pub fn servers(network: Network, configured: Option<SocketAddr>) -> Result<Vec<SocketAddr>, NoServer> {
    match (network, configured) {
        (Network::Public, Some(server)) => Ok(vec![server]),
        (Network::Loopback, Some(server)) if server.ip().is_loopback() => Ok(vec![server]),
        (Network::Loopback, _) => Err(NoServer::OnLoopback),
        (Network::Public, None) => {
            let file = std::fs::read("/etc/resolv.conf").map_err(NoServer::OfTheSystem)?;
            let listed = resolv_conf::Config::parse_with_errors(&file).0.get_nameservers_or_local();
            Ok(listed.into_iter().map(|address| SocketAddr::new(address.into(), 53)).collect())
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum NoServer {
    #[error("a loopback workspace cannot check DNS unless dns_server is on loopback")]
    OnLoopback,
    #[error("the operator has to set dns_server")]
    OfTheSystem(#[source] std::io::Error),
}

/// The result of one query for a name.
#[derive(Debug, PartialEq, Eq)]
enum Answer {
    Texts(Vec<String>),
    /// The name is a CNAME for this target, and the answer has no TXT records for the target.
    Alias(String),
}

/// The name's TXT records, each with its strings joined. An error means that the look-up failed, not that there are no
/// records.
pub async fn texts(servers: &[SocketAddr], name: &str) -> Result<Vec<String>> {
    let mut name = name.to_owned();
    for _ in 0..=MAX_ALIASES {
        match ask_any(servers, &name).await? {
            Answer::Texts(texts) => return Ok(texts),
            Answer::Alias(target) => name = target,
        }
    }
    bail!("the name leads through more than {MAX_ALIASES} aliases")
}

async fn ask_any(servers: &[SocketAddr], name: &str) -> Result<Answer> {
    let mut outcome = Err(anyhow!("there is no DNS server to ask"));
    for server in servers.iter().cycle().take(TRIES) {
        outcome =
            timeout(TIME_PER_TRY, ask(*server, name)).await.context("the DNS server did not answer in time").flatten();
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

async fn ask(server: SocketAddr, name: &str) -> Result<Answer> {
    let [high, low, ..] = crate::system::random::bytes()?;
    let query = query(u16::from_be_bytes([high, low]), name)?;
    let bytes = query.build_bytes_vec()?;
    let own: IpAddr = if server.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((own, 0)).await?;
    socket.connect(server).await?;
    socket.send(&bytes).await?;
    let mut buffer = vec![0; usize::from(u16::MAX)];
    loop {
        let size = socket.recv(&mut buffer).await.context("the DNS server cannot be reached")?;
        let answer = &buffer[..size];
        // A truncated answer may not parse, so check its header alone.
        if answer.len() >= 12
            && header_buffer::id(answer)? == query.id()
            && header_buffer::has_flags(answer, PacketFlag::TRUNCATION)?
        {
            break;
        }
        if let Some(outcome) = read(&query, answer) {
            return outcome;
        }
    }
    let mut stream = TcpStream::connect(server).await.context("the DNS server cannot be reached over TCP")?;
    stream.write_all(&[u16::try_from(bytes.len())?.to_be_bytes().as_slice(), &bytes].concat()).await?;
    buffer.truncate(stream.read_u16().await?.into());
    stream.read_exact(&mut buffer).await?;
    read(&query, &buffer).context("the DNS server answered a different query")?
}

fn query(id: u16, name: &str) -> Result<Packet<'_>> {
    let mut query = Packet::new_query(id);
    query.set_flags(PacketFlag::RECURSION_DESIRED);
    query.questions.push(Question::new(Name::new(name)?, TYPE::TXT.into(), CLASS::IN.into(), false));
    Ok(query)
}

/// `None` if the packet is not an answer to this query.
fn read(query: &Packet, answer: &[u8]) -> Option<Result<Answer>> {
    let answer = Packet::parse(answer).ok()?;
    let ([asked], [echoed]) = (query.questions.as_slice(), answer.questions.as_slice()) else { return None };
    let is_ours = answer.id() == query.id()
        && answer.has_flags(PacketFlag::RESPONSE)
        && is_same(&asked.qname, &echoed.qname)
        && (asked.qtype, asked.qclass) == (echoed.qtype, echoed.qclass);
    is_ours.then(|| texts_in(&answer, &asked.qname))
}

fn texts_in<'a>(answer: &'a Packet<'a>, asked: &'a Name<'a>) -> Result<Answer> {
    let code = answer.rcode();
    ensure!(matches!(code, RCODE::NoError | RCODE::NameError), "the DNS server answers {code:?}");
    // From a server that is neither recursive nor authoritative, an empty answer is only a referral.
    let knows = answer.has_flags(PacketFlag::RECURSION_AVAILABLE) || answer.has_flags(PacketFlag::AUTHORITATIVE_ANSWER);
    ensure!(knows && !answer.has_flags(PacketFlag::TRUNCATION), "the DNS server's answer is incomplete");
    let data_of = |name: &'a Name<'a>| {
        answer.answers.iter().filter(move |record| is_same(&record.name, name)).map(|record| &record.rdata)
    };
    let mut name = asked;
    for _ in 0..MAX_ALIASES {
        match data_of(name).find_map(|data| if let RData::CNAME(alias) = data { Some(&alias.0) } else { None }) {
            Some(target) => name = target,
            None => break,
        }
    }
    let text = |data: &RData| if let RData::TXT(text) = data { String::try_from(text.clone()).ok() } else { None };
    let texts: Vec<_> = data_of(name).filter_map(text).collect();
    let is_unfollowed = texts.is_empty() && !std::ptr::eq(name, asked);
    Ok(if is_unfollowed { Answer::Alias(name.to_string()) } else { Answer::Texts(texts) })
}

fn is_same(one: &Name, other: &Name) -> bool {
    one.to_string().eq_ignore_ascii_case(&other.to_string())
}

#[cfg(test)]
mod tests {
    use simple_dns::ResourceRecord;
    use simple_dns::rdata::TXT;

    use super::*;

    #[test]
    fn only_an_answer_to_our_own_question_counts() {
        let (ours, other) = ("_c.acme.example", "_c.other.example");
        // The answer's id, question, response code and record owner, then the expected number of texts: `None` if the
        // answer is ignored, and `Some(None)` if it is an error.
        let cases = [
            (7, ours, RCODE::NoError, ours, Some(Some(1))),
            (7, "_c.ACME.example", RCODE::NoError, ours, Some(Some(1))),
            (7, ours, RCODE::NoError, other, Some(Some(0))),
            (7, ours, RCODE::NameError, other, Some(Some(0))),
            (7, ours, RCODE::ServerFailure, ours, Some(None)),
            (8, ours, RCODE::NoError, ours, None),
            (7, other, RCODE::NoError, ours, None),
        ];
        for (id, question, code, owner, wanted) in cases {
            let mut answer = query(id, question).unwrap();
            answer.set_flags(PacketFlag::RESPONSE | PacketFlag::RECURSION_AVAILABLE);
            *answer.rcode_mut() = code;
            let data = RData::TXT(TXT::new().with_string("token").unwrap());
            answer.answers.push(ResourceRecord::new(Name::new(owner).unwrap(), CLASS::IN, 60, data));
            let found = read(&query(7, ours).unwrap(), &answer.build_bytes_vec().unwrap());
            assert_eq!(
                found.map(Result::ok),
                wanted.map(|texts| texts.map(|count| Answer::Texts(vec!["token".into(); count]))),
                "{id} {question} {code:?} {owner}"
            );
        }
    }

    #[tokio::test]
    async fn an_alias_whose_target_is_not_in_the_answer_is_followed() {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let servers = [socket.local_addr().unwrap()];
        tokio::spawn(async move {
            let mut buffer = [0; 512];
            while let Ok((size, from)) = socket.recv_from(&mut buffer).await {
                let mut answer = Packet::parse(&buffer[..size]).unwrap();
                answer.set_flags(PacketFlag::RESPONSE | PacketFlag::AUTHORITATIVE_ANSWER);
                let (name, alias) =
                    (answer.questions[0].qname.clone(), |to| RData::CNAME(Name::new(to).unwrap().into()));
                let data = match name.to_string().as_str() {
                    "first.example" => Some(alias("second.example")),
                    "second.example" => Some(alias("proof.example")),
                    "proof.example" => Some(RData::TXT(TXT::new().with_string("token").unwrap())),
                    "dangling.example" => Some(alias("nothing.example")),
                    "ring.example" => Some(alias("ring.example")),
                    _ => None,
                };
                answer.answers.extend(data.map(|data| ResourceRecord::new(name, CLASS::IN, 60, data)));
                socket.send_to(&answer.build_bytes_vec().unwrap(), from).await.unwrap();
            }
        });
        assert_eq!(texts(&servers, "first.example").await.unwrap(), ["token"]);
        assert_eq!(texts(&servers, "dangling.example").await.unwrap(), [""; 0]);
        assert!(texts(&servers, "ring.example").await.is_err());
    }

    #[test]
    fn a_loopback_workspace_asks_only_a_loopback_server() {
        for (server, allowed) in [(None, false), (Some("192.0.2.1:53"), false), (Some("127.0.0.1:5353"), true)] {
            let configured = server.map(|server| server.parse().unwrap());
            assert_eq!(servers(Network::Loopback, configured).is_ok(), allowed, "{server:?}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_damaged_answer_with_aliases_in_a_ring_gives_at_most_its_own_text(damage: [(proptest::sample::Index, u8); 2]) {
            let (ours, other) = (Name::new("_c.acme.example").unwrap(), Name::new("b.acme.example").unwrap());
            let mut answer = query(7, "_c.acme.example").unwrap();
            answer.set_flags(PacketFlag::RESPONSE | PacketFlag::RECURSION_AVAILABLE);
            let text = RData::TXT(TXT::new().with_string("token").unwrap());
            let alias = |to: &Name<'static>| RData::CNAME(to.clone().into());
            for (owner, data) in [(&ours, alias(&other)), (&other, alias(&ours)), (&ours, text)] {
                answer.answers.push(ResourceRecord::new(owner.clone(), CLASS::IN, 60, data));
            }
            let mut bytes = answer.build_bytes_vec_compressed().unwrap();
            damage.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
            if let Some(Ok(Answer::Texts(texts))) = read(&query(7, "_c.acme.example").unwrap(), &bytes) {
                assert!(texts.len() <= 1 && bytes.starts_with(&[0, 7]));
            }
        }
    }
}
