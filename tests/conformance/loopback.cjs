// Preloaded with `node -r`: a server that names no address listens on 127.0.0.1 and not on every interface.
//
// Giving `listen` a host would make the bind asynchronous, and callers read `address()` at once. So the address is
// filled in one step later, where Node opens the socket.
const { Server } = require("node:net");

const open = Server.prototype._listen2;
if (typeof open !== "function") {
  throw new Error("this version of Node cannot be kept on loopback");
}

Server.prototype._listen2 = function (address, port, family, ...rest) {
  const isEveryInterface = port >= 0 && [null, undefined, "", "::", "0.0.0.0"].includes(address);
  return open.apply(this, isEveryInterface ? ["127.0.0.1", port, 4, ...rest] : [address, port, family, ...rest]);
};
