import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{b as a}from"./chunk-XU7BCJOV.js";import"./chunk-SDBKYVQC.js";import"./chunk-RVZOAC37.js";import"./chunk-DT3R7FAW.js";import"./chunk-7SUFPW6A.js";export{a as oidcFederationProvider};
