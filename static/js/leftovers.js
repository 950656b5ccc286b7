// Pages without an editor send the saves that closed pages left behind.
import { sendLeftovers } from "./outbox.js";

sendLeftovers();
