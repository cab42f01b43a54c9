import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{A as a}from"./chunk-NAXOS44A.js";import"./chunk-7SUFPW6A.js";export{a as WorkloadIdentityAuth};
