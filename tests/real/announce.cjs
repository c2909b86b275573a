// Preloaded with `node -r`: prints where a server really listens, so that it can be given port 0.
const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function (...words) {
  this.once("listening", () => console.log(`listening at ${this.address().address}:${this.address().port}`));
  return listen.apply(this, words);
};
