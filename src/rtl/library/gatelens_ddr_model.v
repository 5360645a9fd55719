// For test benches only: one memory behind BUNDLES AXI4 slaves; each port has a slice for each of them. It serves
// incrementing bursts of whole words, a beat a cycle each way. A read's first beat comes LATENCY cycles after its
// address. A written beat lands LATENCY cycles after it was sent, and the response comes with the last, so a design
// that does not wait for it reads old data. Bytes past the memory's end read as zero and are not written.
// Unless REQUESTS is 0, a gatelens_ddr_controller with the remaining parameters makes each burst wait its turn.
module gatelens_ddr_model #(
    parameter integer ADDRESS_BITS = 32,
    parameter integer DATA_BITS    = 64,
    parameter integer BUNDLES      = 2,
    parameter integer LATENCY      = 32,
    parameter integer IN_FLIGHT    = 64,
    parameter integer BYTES        = 4096,
    parameter integer REQUESTS     = 0, BANKS = 8, LONGEST_RUN = 8,
    parameter [63:0]  ROW_BYTES    = 4096, COLUMN_BYTES = 32, CLOCK_PS = 1, COLUMN_PS = 1, ROW_MISS_PS = 0,
    parameter [63:0]  REFRESH_EVERY_PS = 1, REFRESH_PS = 0, TURN_PS = 0, WRITE_GAP_PS = 0, MISS_GAP_PS = 0
) (
    input  wire                            clk,
    input  wire                            rst_n,
    input  wire                            restart,
    input  wire [BUNDLES-1:0]              AWVALID,
    output wire [BUNDLES-1:0]              AWREADY,
    input  wire [BUNDLES*ADDRESS_BITS-1:0] AWADDR,
    input  wire [BUNDLES-1:0]              WVALID,
    output wire [BUNDLES-1:0]              WREADY,
    input  wire [BUNDLES*DATA_BITS-1:0]    WDATA,
    input  wire [BUNDLES*DATA_BITS/8-1:0]  WSTRB,
    input  wire [BUNDLES-1:0]              WLAST,
    output wire [BUNDLES-1:0]              BVALID,
    input  wire [BUNDLES-1:0]              BREADY,
    output wire [BUNDLES-1:0]              BID,
    output wire [BUNDLES*2-1:0]            BRESP,
    input  wire [BUNDLES-1:0]              ARVALID,
    output wire [BUNDLES-1:0]              ARREADY,
    input  wire [BUNDLES*ADDRESS_BITS-1:0] ARADDR,
    input  wire [BUNDLES*8-1:0]            ARLEN,
    output wire [BUNDLES-1:0]              RVALID,
    input  wire [BUNDLES-1:0]              RREADY,
    output wire [BUNDLES*DATA_BITS-1:0]    RDATA,
    output wire [BUNDLES-1:0]              RLAST,
    output wire [BUNDLES-1:0]              RID,
    output wire [BUNDLES*2-1:0]            RRESP
);
    localparam integer WORD    = DATA_BITS / 8;
    // The beats of the adapters' longest burst.
    localparam integer LONGEST = 16;
    localparam integer INDEX   = BYTES < 2 ? 1 : $clog2(BYTES);

    reg [7:0]  memory [0:(BYTES < 2 ? 2 : BYTES)-1];
    reg [63:0] now;
    always @(posedge clk) now <= rst_n ? now + 64'd1 : 64'd0;

    function [63:0] wide(input [31:0] number);
        wide = {32'd0, number};
    endfunction

    assign {BID, RID}     = {(2*BUNDLES){1'b0}};
    assign {BRESP, RRESP} = {(4*BUNDLES){1'b0}};

    // The reads of each bundle, and then the writes of each.
    wire [2*BUNDLES-1:0]    push, pop, full, is_due;
    wire [2*BUNDLES*64-1:0] burst_address, burst_bytes;

    genvar n, lane;
    generate
        if (REQUESTS == 0) begin : fixed
            assign {full, is_due} = {{(2*BUNDLES){1'b0}}, {(2*BUNDLES){1'b1}}};
        end else begin : shared
            gatelens_ddr_controller #(
                2 * BUNDLES, REQUESTS, BANKS, LONGEST_RUN, 64'd1 * LATENCY, ROW_BYTES, COLUMN_BYTES, CLOCK_PS, COLUMN_PS,
                ROW_MISS_PS, REFRESH_EVERY_PS, REFRESH_PS, TURN_PS, WRITE_GAP_PS, MISS_GAP_PS
            ) controller (
                .clk(clk), .rst_n(rst_n), .restart(restart), .now(now), .push(push), .address(burst_address),
                .bytes(burst_bytes), .pop(pop), .full(full), .is_due(is_due));
        end

        for (n = 0; n < BUNDLES; n = n + 1) begin : bundle
            wire [ADDRESS_BITS+63:0] asked   = {64'd0, ARADDR[n*ADDRESS_BITS +: ADDRESS_BITS]};
            wire [ADDRESS_BITS+63:0] offered = {64'd0, AWADDR[n*ADDRESS_BITS +: ADDRESS_BITS]};

            wire [63:0] read_due, read_start;
            wire [7:0]  read_length;
            wire        no_read, reads_full;
            reg  [7:0]  read_beat;
            wire        reading = RVALID[n] && RREADY[n];
            gatelens_fifo #(136, IN_FLIGHT) reads (
                .clk(clk), .clear(!rst_n),
                .push(ARVALID[n] && ARREADY[n]), .entry({now + wide(LATENCY), asked[63:0], ARLEN[n*8 +: 8]}),
                .pop(reading && RLAST[n]), .head({read_due, read_start, read_length}), .empty(no_read), .full(reads_full));

            assign {push[n], pop[n]}         = {ARVALID[n] && ARREADY[n], reading && RLAST[n]};
            assign burst_address[n*64 +: 64] = asked[63:0];
            assign burst_bytes[n*64 +: 64]   = ({56'd0, ARLEN[n*8 +: 8]} + 64'd1) * wide(WORD);

            assign ARREADY[n] = !reads_full && !full[n];
            assign RVALID[n]  = !no_read && now >= read_due && is_due[n];
            assign RLAST[n]   = read_beat == read_length;
            wire [63:0] read_address = read_start + {56'd0, read_beat} * wide(WORD);

            // A burst's address is taken together with its first beat.
            reg                  in_burst;
            reg  [63:0]          first_address, next_address;
            wire [63:0]          start        = in_burst ? first_address : offered[63:0];
            wire [63:0]          sent_address = in_burst ? next_address : offered[63:0];
            wire                 sending      = WVALID[n] && WREADY[n];
            wire [63:0]          write_due, write_address;
            wire [DATA_BITS-1:0] write_data;
            wire [WORD-1:0]      write_strobe;
            wire                 write_last, no_write, writes_full;
            wire                 landing = !no_write && now >= write_due && (!write_last || is_due[BUNDLES+n]);
            gatelens_fifo #(129 + WORD + DATA_BITS, 1 << $clog2(LATENCY + 1 + LONGEST * REQUESTS)) writes (
                .clk(clk), .clear(!rst_n), .push(sending),
                .entry({now + wide(LATENCY), sent_address, WLAST[n], WSTRB[n*WORD +: WORD], WDATA[n*DATA_BITS +: DATA_BITS]}),
                .pop(landing && (!write_last || BREADY[n])),
                .head({write_due, write_address, write_last, write_strobe, write_data}), .empty(no_write), .full(writes_full));

            // The controller gets a burst with its last beat.
            assign {push[BUNDLES+n], pop[BUNDLES+n]}   = {sending && WLAST[n], BVALID[n] && BREADY[n]};
            assign burst_address[(BUNDLES+n)*64 +: 64] = start;
            assign burst_bytes[(BUNDLES+n)*64 +: 64]   = sent_address + wide(WORD) - start;

            wire has_room = !writes_full && !full[BUNDLES+n];
            assign WREADY[n]  = has_room && (in_burst || AWVALID[n]);
            assign AWREADY[n] = has_room && !in_burst && WVALID[n];
            assign BVALID[n]  = landing && write_last;

            always @(posedge clk) begin
                if (reading) read_beat <= RLAST[n] ? 8'd0 : read_beat + 8'd1;
                if (sending) {in_burst, first_address, next_address} <= {!WLAST[n], start, sent_address + wide(WORD)};
                if (!rst_n)  {in_burst, read_beat} <= 9'd0;
            end

            for (lane = 0; lane < WORD; lane = lane + 1) begin : bytes
                wire [63:0] from = read_address + wide(lane);
                wire [63:0] to   = write_address + wide(lane);
                assign RDATA[n*DATA_BITS + 8*lane +: 8] = from < wide(BYTES) ? memory[from[INDEX-1:0]] : 8'd0;
                always @(posedge clk)
                    if (rst_n && landing && write_strobe[lane] && to < wide(BYTES))
                        memory[to[INDEX-1:0]] <= write_data[8*lane +: 8];
            end
        end
    endgenerate
endmodule
