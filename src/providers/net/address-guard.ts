// Keeps the page reader off private networks: a URL may come from a search hit, a page or a remote caller.
import type { LookupAddress, LookupOptions } from 'node:dns';
import { lookup } from 'node:dns/promises';
import type { LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';
import { ResearchError } from '../../domain/errors.ts';

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');

export function isPublicAddress(text: string): boolean {
  const address = ipaddr.process(text);
  if (address.kind() === 'ipv4') return address.range() === 'unicast';
  // On an IPv6-only network, IPv4 hosts are reached through this prefix.
  if (address.match(NAT64)) return ipaddr.fromByteArray(address.toByteArray().slice(12)).range() === 'unicast';
  return address.match(GLOBAL_IPV6) && address.range() === 'unicast';
}

/** All of a host's addresses, if every one of them is public. */
export async function publicAddresses(host: string, options: LookupOptions = {}): Promise<LookupAddress[]> {
  const addresses = await lookup(host, { ...options, all: true });
  if (addresses.every(({ address }) => isPublicAddress(address))) return addresses;
  const message = `${host} is a private address, so it was not read. To allow it, add it to DEEP_RESEARCH_ALLOWED_HOSTS.`;
  throw new ResearchError('failed', 'private-address', message);
}

/** For sockets: the answer that is checked is the one that is connected to, so DNS cannot change in between. */
export const publicLookup: LookupFunction = (host, options, callback) => {
  publicAddresses(host, options).then(
    (addresses) => callback(null, options.all ? addresses : (addresses[0]?.address ?? ''), addresses[0]?.family),
    (error) => callback(error, ''),
  );
};
