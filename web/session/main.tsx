import '../ui/theme.css'
import '../markdown/markdown.css'
import '../space/layout.css'
import '../comments/comments.css'
import './session.css'
import { openManifest, unpackItems } from '../../protocol/session/wire.ts'
import { visitLink } from '../space/visit.tsx'
import { Reader } from './reader.ts'
import { SessionPage } from './session-page.tsx'

visitLink(
  async (latest, client, cipher) => {
    const manifest = await openManifest(cipher, latest.payloadCiphertext)
    const fetchPart = async (part: number): Promise<string> => (await client.revision(part)).payloadCiphertext
    const reader = new Reader(manifest.header, () => unpackItems(manifest, fetchPart))
    await reader.load()
    return reader
  },
  (visit, reader) => <SessionPage visit={visit} reader={reader} />,
)
