//! Tries each of an interface's authorization servers, by auth.md or by OAuth, and takes the best.

use sealgrade_model::facts::WayIn;
use sealgrade_model::holding::without_numbers;
use sealgrade_model::listing::Interface;
use sealgrade_model::reading::oauth::AgentAuth;
use url::Url;

use super::chain::{Chain, Listed};
use super::registration::Registrar;
use super::{Context, Granted, client, edition1};
use crate::asking::clients::Server;
use crate::asking::notes::NoteKind;
use crate::asking::{Asker, Asking};

/// Stands for acts without end, in [`Access::acts`].
const RECURRING: u8 = 10;

/// What a client gets from one authorization server.
#[derive(Clone, Copy, Default)]
pub(in crate::probe) struct Access {
    /// The exchange that gave the server's metadata.
    pub server: Option<Option<u8>>,
    pub agent_auth: Option<AgentAuth>,
    pub oauth: Granted,
    pub renewal: bool,
    pub revocation: bool,
}

/// Sets the access of each chain. They take turns, because they share the probe's attempts to register.
pub(in crate::probe) fn try_all<'a>(asker: &mut Asker<'a>, chains: Vec<(&Interface, &mut Chain<'a>)>) -> Asking<()> {
    let servers = chains.iter().flat_map(|(_, chain)| &chain.servers).filter_map(Listed::to_register_at);
    let mut registrar = Registrar::new(servers.collect());
    for (interface, chain) in chains {
        chain.access = best(asker, &interface.id, chain, &mut registrar)?;
    }
    Ok(())
}

pub(super) fn in_edition_1(asker: &mut Asker, id: &str, chain: &Chain) -> Asking<Access> {
    let Some(listed) = chain.servers.first() else { return Ok(Access::default()) };
    at_server(asker, id, chain, listed, edition1::authorize)
}

fn best<'a>(asker: &mut Asker<'a>, id: &str, chain: &Chain, registrar: &mut Registrar<'a>) -> Asking<Access> {
    let (mut tried, mut stretches) = (Vec::new(), chain.searches.clone());
    for listed in &chain.servers {
        let earlier_notes = asker.notes.len();
        let authorize = |asker: &mut Asker<'a>, context: &Context| {
            client::authorize(asker, context, listed.to_register_at(), registrar)
        };
        let (access, stretch) = asker.traced(|asker| at_server(asker, id, chain, listed, authorize))?;
        stretches.push((listed.label, stretch));
        tried.push((access, listed.label, asker.notes.split_off(earlier_notes)));
        if access.acts() == 0 {
            break;
        }
    }
    let Some((access, label, notes)) = tried.into_iter().min_by_key(|(access, ..)| access.acts()) else {
        return Ok(Access::default());
    };
    asker.notes.extend(notes);
    // A second server is often for staff, and out of a stranger's reach. Its silence holds up no good result.
    if access.acts() <= 1 {
        stretches.into_iter().filter(|(other, _)| *other != label).for_each(|(_, stretch)| asker.excuse(stretch));
    }
    Ok(access)
}

fn at_server<'a>(
    asker: &mut Asker<'a>,
    id: &str,
    chain: &Chain,
    listed: &Listed,
    authorize: impl FnOnce(&mut Asker<'a>, &Context) -> Asking<Granted>,
) -> Asking<Access> {
    let Listed { metadata: server, exchange, label, .. } = *listed;
    if let Some((stated, expected)) = server.issuer.as_ref().zip(listed.mismatched_issuer.as_ref()) {
        asker.note_values(NoteKind::IssuerMismatch, Some(id), exchange, &[stated, expected]);
    }
    let found = Access { server: Some(exchange), agent_auth: server.agent_auth, ..Access::default() };
    if server.agent_auth.is_some() {
        return Ok(found);
    }
    let (resource, scope) = (chain.target.as_str(), chain.scope.as_deref());
    let context = Context { interface: id, server, server_exchange: exchange, label, resource, scope };
    if server.authorization.is_some() && !server.pkce {
        let listed = server.pkce_instead.as_deref().unwrap_or_default();
        asker.note_values(NoteKind::PkceNotStated, Some(id), exchange, &[listed]);
    }
    let oauth = if server.authorization.is_some() { authorize(asker, &context)? } else { Granted::default() };
    Ok(Access {
        oauth,
        renewal: context.states_renewal() || oauth.refresh_grant,
        revocation: server.revocation,
        ..found
    })
}

impl Access {
    /// How often a person must act for an agent that uses this server. The procedure never reads the policy, so this
    /// is how it ranks servers.
    fn acts(&self) -> u8 {
        let to_get_in = match (self.agent_auth, self.oauth.way_in) {
            (Some(block), _) => return u8::from(!block.anonymous),
            (None, None) => return u8::MAX,
            (None, Some(way_in)) => u8::from(way_in != WayIn::OauthGranted),
        };
        to_get_in + if self.renewal { u8::from(!self.revocation) } else { RECURRING }
    }
}

impl Listed<'_> {
    /// The name under which a workspace keeps its client here. `None` if no client would be registered.
    fn to_register_at(&self) -> Option<Server> {
        let registration = self.metadata.registration.clone().filter(|_| self.metadata.agent_auth.is_none())?;
        let origin = self.served_from.origin();
        let is_its_own = Url::parse(&registration).is_ok_and(|url| url.origin() == origin);
        Some(Server {
            authorization: without_numbers(self.metadata.authorization.as_ref()?).into(),
            held_endpoints: self.metadata.held_endpoints,
            registration: without_numbers(&registration).into(),
            served_by: (!is_its_own).then(|| without_numbers(&origin.ascii_serialization()).into()),
            without_refresh: self.metadata.refresh_grant == Some(false),
        })
    }
}
