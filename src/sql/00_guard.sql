\echo Use "CREATE EXTENSION eql" to load this file. \quit

