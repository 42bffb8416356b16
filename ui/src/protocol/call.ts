/** Typed calls of the daemon's operations, independent of the transport. */

import type { Operations } from "./generated";

export type OperationName = keyof Operations;
export type RequestOf<Name extends OperationName> = Operations[Name]["request"];
export type ResponseOf<Name extends OperationName> = Operations[Name]["response"];

/** The fields that the responses of all writing operations share. */
export type WriteResult = Pick<ResponseOf<"edit_canvas">, "filename" | "revision" | "changed">;

export type Call = <Name extends OperationName>(name: Name, request: RequestOf<Name>) => Promise<ResponseOf<Name>>;

/** Types a transport. `send` must resolve with the operation's structured result or reject with an `RpcError`. */
export const createCall = (send: (name: OperationName, request: object) => Promise<unknown>) => send as Call;

/** An error response from the daemon. */
export class RpcError extends Error {
  readonly code: string;
  readonly details: Record<string, unknown>;

  constructor({ code, message, details }: { code: string; message: string; details?: Record<string, unknown> }) {
    super(message);
    this.code = code;
    this.details = details ?? {};
  }
}

/** The connection closed before a response arrived, so the outcome of a write is unknown. */
export class DisconnectedError extends Error {}

/** Returns the current filename if `error` says that the requested canvas was renamed. */
export function getRenameTarget(error: unknown): string | undefined {
  return error instanceof RpcError && typeof error.details.moved_to === "string" ? error.details.moved_to : undefined;
}

/** Resolves with the `RpcError` if `promise` rejects with one. */
export function catchRpcError<T>(promise: Promise<T>): Promise<T | RpcError> {
  return promise.catch((error: unknown) => {
    if (error instanceof RpcError) return error;
    throw error;
  });
}
