import type { KnowledgeBase } from '../domain/knowledge.ts';
import type { StoredPage } from '../domain/pages.ts';
import { carriesSecret } from '../domain/privacy.ts';

/** The same store, except that a page whose address holds a password or a token is this owner's, never the public's. */
export const keepingSecretsOf = <Store extends Pick<KnowledgeBase, 'findPage' | 'savePages'>>(
  owner: string,
  store: Store,
): Store =>
  ({
    ...store,
    findPage: async (url, since) => (carriesSecret(url) ? undefined : store.findPage(url, since)),
    async savePages(pages, given) {
      if (given !== null || !pages.some(({ url }) => carriesSecret(url))) return store.savePages(pages, given);
      const saved: StoredPage[] = [];
      for (const page of pages) saved.push(...(await store.savePages([page], carriesSecret(page.url) ? owner : null)));
      return saved;
    },
  }) satisfies Pick<KnowledgeBase, 'findPage' | 'savePages'>;
