// Credentials travel in libsodium sealed boxes: anyone can seal to the sidecar's public key, and only it can open.

/** Both keys are X25519, in base64url. */
export interface KeyPair {
  publicKey: string
  privateKey: string
}

/** What the credentials are for. It is sealed with them, so that a changed row cannot send them elsewhere. */
export interface Purpose {
  id: string
  exporterId: string
  endpoint: string
}

// The library is loaded on first use, because most processes never need its WebAssembly.
async function loadSodium() {
  const { default: sodium } = await import('libsodium-wrappers')
  await sodium.ready
  return sodium
}

const spelled = ({ id, exporterId, endpoint }: Purpose): string => JSON.stringify([id, exporterId, endpoint])

export async function seal(
  credentials: Record<string, string>,
  purpose: Purpose,
  publicKey: string,
): Promise<Uint8Array> {
  const sodium = await loadSodium()
  const message = JSON.stringify({ purpose: spelled(purpose), credentials })
  return sodium.crypto_box_seal(message, sodium.from_base64(publicKey))
}

/** Returns undefined if the credentials were sealed to another key, or for another purpose. */
export async function unseal(
  sealed: Uint8Array,
  purpose: Purpose,
  { publicKey, privateKey }: KeyPair,
): Promise<Record<string, string> | undefined> {
  const sodium = await loadSodium()
  try {
    const opened = JSON.parse(
      sodium.crypto_box_seal_open(sealed, sodium.from_base64(publicKey), sodium.from_base64(privateKey), 'text'),
    )
    return opened.purpose === spelled(purpose) ? opened.credentials : undefined
  } catch {
    return undefined
  }
}
